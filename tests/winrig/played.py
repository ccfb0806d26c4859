"""A Windows host that Python plays, for the modules under PowerShell for Linux.

It can be what Wine cannot, such as a domain member with ACLs, and can change at any moment of a run.
"""

import itertools
import json
import time
from pathlib import Path

from testpool import schemas

from .drive import GENERATED, MACHINE_SID, OWN_SID, USERS, WEEK, Drive
from .played_files import SYSTEM, PlayedFiles, moment
from .powershell import RefusedError

IMPATIENT = {"confirm_delay": "0"}
DEFAULTS = {
    "DAEMON_LIST": "MASTER STARTD",
    "COLLECTOR_HOST": "cm.pool.test",
    "STARTER": r"C:\condor\bin\condor_starter.exe",
    "STARTER_LOG": r"C:\condor\log/StarterLog",
    "EXECUTE": r"C:\condor\execute",
}


class PlayedHost:
    def __init__(self, powershell, root):
        self._powershell = powershell
        self.drive = Drive(root)
        self.files = PlayedFiles(self.drive)
        self.name, self.sid, self.own_sid, self.profiles_folder = "NODE7", MACHINE_SID, OWN_SID, USERS
        self.is_administrator, self.is_in_domain = True, False
        self.own_folder = str(root / "Program Files/poolkeeper")
        self.accounts = {OWN_SID: {"Name": "ansible", "Comment": ""}}
        self.keys, self.hives, self.processes, self.config = {}, [], {}, dict(DEFAULTS)
        self.condor = None  # answers for HTCondor's programs in place of `config`
        self.calls = []
        self._hooks = []
        self._numbers = itertools.count(1004, 4)
        for folder in (self.drive.users, root / "condor/bin", root / "windows/temp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.program = root / "condor/bin/condor_config_val.exe"
        self.program.touch()
        self.services = self.process("services.exe", seconds_old=4 * WEEK)

    def account(self, name, comment=GENERATED):
        sid = f"{MACHINE_SID}-{next(self._numbers)}"
        self.accounts[sid] = {"Name": name, "Comment": comment}
        return sid

    def key(self, name, folder, seconds_old=WEEK):
        """`folder` is a path, or a name in the profiles' root."""
        path = folder if folder is None or "\\" in folder or "/" in folder else rf"{USERS}\{folder}"
        used = moment(time.time() - seconds_old)
        self.keys[name] = {"Folder": path, "Written": used, "Used": used}

    def profile(self, name, *contents, acl=(), **options):
        folder = self.drive.profile(name, *contents, **options)
        self.files.acls[folder] = acl
        return folder

    def process(self, command, sid=SYSTEM, parent=0, seconds_old=3600, logon="1", **facts):
        pid = facts.pop("pid", None) or next(self._numbers)
        known = {"Name": command.split()[0], "Sid": sid, "Logon": sid and logon, "ParentPid": parent}
        self.processes[pid] = {**known, "Started": moment(time.time() - seconds_old), "command": command, **facts}
        return pid

    def starter(self, slot, **options):
        arguments = f"-f -local-name slot_type_1 -a {slot} ap1.pool.test"
        return self.process(f"condor_starter.exe {arguments}", **{"seconds_old": 7200, **options})

    def before(self, call, action, when=lambda *arguments: True):
        """Runs `action` once, just before the module's first such call."""
        self._hooks.append((call, when, action))

    def between_looks_and_acting(self, action):
        self.before("make_folder", action, lambda path: ("list_accounts",) in self.calls)  # for the journal

    def module(self, name, arguments, check=False):
        self.calls = []
        internal = {"_ansible_check_mode": check, "_ansible_diff": True, "_ansible_no_log": True}
        result = self._powershell.run(self._answer, module=name, arguments={**arguments, **internal})
        assert not self.files.handles, "A handle was left open"
        for finding in result.get("findings", ()):
            schemas.validate("finding", finding)
        return result

    def clean_profiles(self, check=False, **options):
        return self.module("win_condor_profile", {**IMPATIENT, "retry_delay": "0", **options}, check)

    def clean_processes(self, check=False, **options):
        return self.module("win_condor_orphan_procs", {**IMPATIENT, **options}, check)

    def journal(self):
        path = Path(self.own_folder, "log/journal.jsonl")
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def _answer(self, call, *arguments):
        for hook in [hook for hook in self._hooks if hook[0] == call and hook[1](*arguments)]:
            self._hooks.remove(hook)
            hook[2]()
        self.calls.append((call, *arguments))
        return (getattr(self, call, None) or getattr(self.files, call))(*arguments)

    # The rest answers the module's calls.

    def get(self, name):
        return getattr(self, name)

    def list_accounts(self):
        return [{"Sid": sid, **account} for sid, account in self.accounts.items()]

    def list_keys(self):
        return [{"Name": name, **key} for name, key in self.keys.items()]

    def delete_key(self, name):
        del self.keys[name]

    def unload_hive(self, name):
        """The kernel holds a loaded hive's file."""
        self.hives.remove(name)
        self.files.locks = {path: holder for path, holder in self.files.locks.items() if holder != name}
        return 0

    def delete_profile(self, sid):
        """As Windows has been seen to."""
        return 145 if self.keys.pop(sid, None) else 2

    def list_processes(self):
        return [{"Pid": pid, **process} for pid, process in self.processes.items()]

    def command_line(self, pid):
        return self.processes.get(pid, {}).get("command")

    def end(self, pid):
        self.files.locks = {path: holder for path, holder in self.files.locks.items() if holder != pid}
        return bool(self.processes.pop(pid, None))

    def run(self, program, arguments, environment):
        if self.condor:
            status, text = self.condor.answer([program, *arguments], environment)
        elif self.config is None:
            status, text = 1, "Configuration Error Line 3"
        else:
            status, text = 0, "".join(f"{name} = {value}\n" for name, value in self.config.items())
        text = text.replace("\n", "\r\n")
        return {"Status": status, "Output": "" if status else text, "Errors": text if status else ""}


def refusing(code, subject=r"C:\something"):
    def refuse(*arguments):
        raise RefusedError(code, subject)

    return refuse


def rulings(result):
    """By the last part of each subject: the reason, and the outcome if there is one."""
    return {
        one["subject"].rpartition("\\")[2]: one["reason"] + ("" if one["outcome"] == "none" else f" {one['outcome']}")
        for one in result["findings"]
    }
