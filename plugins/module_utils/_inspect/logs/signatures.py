"""What known faults look like in daemon logs. The first signature that matches a line has it."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Form(NamedTuple):
    needle: str  # plain text that every such line has, and few others. No quotes, which JSON would escape
    pattern: str  # from the start of the message; its named groups become a finding's details


class Signature(NamedTuple):
    reason: str
    forms: list[Form]
    meaning: str
    advice: str
    verdict: Literal["advice", "kept"] = "advice"  # kept, for a line that healthy daemons write too
    by: str = ""  # the pattern's group whose values get a finding each
    only_below_quota: bool = False  # it counts only if the group `usage` is far below the group `quota`
    lasts: int = 0  # seconds: it counts only if it went on for that long, or if no line of GROUP_TURNS has ended it
    only_if_true: str = ""  # a knob of the starter: where its value is known, the line counts only if that is true
    leaves: tuple[str, ...] = ()  # the kinds of leak that its advice sends a person to look for
    afterwards: str = ""  # the advice once a run has left none of those


_SPOOLED = r"Failed to remove (?P<path>.*[/\\](?:cluster\d+\.[\w.]+|condor_submit\.\d+\.\w+|\d{1,4}))"
_QUOTA = (
    r"Group (?P<group>.+?) - skipping, at or over quota "
    r"\(quota=(?P<quota>\d[\d.e+-]*)\) \(usage=(?P<usage>\d[\d.e+-]*)\)"
)
_KEPT_SANDBOX = r'(?P<path>[^"]*[/\\]dir_\d+[^"]*)'
_DAEMON = r"The (?P<daemon>[\w.]+) \(pid (?P<pid>\d+)\) "
_NO_ROOM = r"(?:errno ?[=:]? ?(?:28|122)\b|No space left on device|Disk quota exceeded)"
_CLEAR_SPOOL = "The schedd does not try again; the playbook remediate clears what is left."
_SPOOL_IS_CLEAN = "This run leaves no leak in the spool."


def _in_the_spool(reason: str, forms: list[Form], meaning: str, advice: str) -> Signature:
    afterwards = f"{advice} {_SPOOL_IS_CLEAN}"
    return Signature(reason, forms, meaning, f"{advice} {_CLEAR_SPOOL}", leaves=("spool",), afterwards=afterwards)


SIGNATURES = [
    Signature(
        reason="childalive_gave_up",
        forms=[
            Form("DC_CHILDALIVE", r"ChildAliveMsg: giving up because deadline expired"),
            Form("DC_CHILDALIVE", r"ChildAliveMsg: failed to send .*?\(try (?P<tries>\d+) of (?P=tries)\)"),
            Form("INITIAL KEEP ALIVE", r'ERROR "FAILED TO SEND INITIAL KEEP ALIVE'),
        ],
        meaning="A starter or another daemon gave up telling its parent that it is alive. The parent was blocked "
        "or overloaded, and the slot can stay claimed after its job has gone.",
        advice="Look for ghost slots on this host, and read the parent's log around that time for what blocked it.",
        leaves=("ghost_slot",),
        afterwards="This run leaves no ghost slot here. Read the parent's log around that time for what blocked it.",
    ),
    Signature(
        reason="child_hung",
        forms=[Form("appears hung", r"ERROR: Child pid (?P<pid>\d+) appears hung")],
        meaning="A daemon killed a child that had sent no keep-alive for NOT_RESPONDING_TIMEOUT.",
        advice="Read the end of that child's log. A hung file system is the first thing to rule out.",
    ),
    _in_the_spool(
        reason="spool_permission_denied",
        forms=[Form("Failed to remove ", _SPOOLED + r": .*\(errno 13\)")],
        meaning="The schedd was not allowed to remove a job's spool directory (errno 13).",
        advice="Check that the directories above it belong to HTCondor's account.",
    ),
    _in_the_spool(
        reason="spool_not_empty",
        forms=[Form("Failed to remove ", _SPOOLED + r": .*\(errno (?:39|41|66)\)")],
        meaning="A job's spool directory still had something in it when the schedd came to remove it (errno 39).",
        advice="Look for files that were still being written, or held open over NFS.",
    ),
    _in_the_spool(
        reason="spool_not_removed",
        forms=[
            Form("Failed to remove ", _SPOOLED + r": .*\(errno (?P<errno>\d+)\)"),
            Form("Failed to remove ", _SPOOLED + "$"),
        ],
        meaning="The schedd could not remove a job's spool files.",
        advice="Look for immutable files, mounts and root squash in that directory.",
    ),
    Signature(
        reason="profile_not_removed",
        forms=[
            Form(
                "UserProfile::destroy",
                r"UserProfile::destroy: Removing (?P<account>.+?)'s profile directory failed\."
                r" +\(last-error = (?P<error>\d+)\)",
            ),
            Form("UserProfile::destroy", r"UserProfile::destroy: .+ failed\. +\(last-error = (?P<error>\d+)\)"),
        ],
        meaning="Windows did not delete a slot account's profile. Error 145 leaves the folder without its registry "
        "key, so that a further try gives error 2. Such folders pile up until jobs cannot start.",
        advice="Remove the leftover folders regularly, and set load_profile only for jobs that need it.",
    ),
    Signature(
        reason="profile_not_loaded",
        forms=[Form("to load registry hives", r"Failed to load registry hives for (?P<account>.+)")],
        meaning="Windows did not load a slot account's profile, so a job ran without it.",
        advice="Look for leaked profiles on this host: the kind win_profile lists them.",
        leaves=("win_profile",),
        afterwards="This run leaves no leaked profile here. If it goes on, read the starter's log around that time.",
    ),
    Signature(
        reason="procd_lost",
        forms=[
            Form("ProcD", r"\w+: ProcD communication error"),
            Form("ProcD", r'ERROR "(?:ProcD has failed|unable to restart the ProcD)'),
            Form("ProcD", r"ProcFamilyClient: failed to (?:start connection with|read response from) ProcD"),
            Form("exited unexpectedly", r"procd \(pid = \d+\) exited unexpectedly"),
        ],
        meaning="The procd died or stopped answering. It alone knew which processes belong to which job, so jobs "
        "of that time may run on outside any slot.",
        advice="Look for orphan processes and stranded starters, and in the kernel's log for what ended the procd.",
        leaves=("orphan_proc", "stranded_starter"),
        afterwards="This run leaves no such process here. Look in the kernel's log for what ended the procd.",
    ),
    Signature(
        reason="hook_timed_out",
        forms=[Form("waiting for hook", r"Timed out waiting for hook to exit")],
        meaning="An exit hook was killed at its time limit. It was too slow, or it redirected its output and then "
        "waited for a job ad that never came.",
        advice="Have the hook read its standard input before anything else. If it needs longer, raise "
        "its own time limit and KILLING_TIMEOUT together, as condor_configure_hook_timeout does.",
    ),
    Signature(
        reason="hook_refused",
        by="knob",
        forms=[
            Form("path specified for", r"ERROR: (?:invalid )?path specified for (?P<knob>\S*HOOK\S*) \((?P<path>.*?)\)")
        ],
        meaning="HTCondor refused a hook's path, and starts no job that would use it.",
        advice="The file must exist and be executable, and neither it nor its directory may be world-writable.",
    ),
    Signature(
        reason="hook_not_spawned",
        by="hook",
        forms=[Form("failed to spawn", r"ERROR in \S+ failed to spawn (?P<hook>HOOK_\w+) \((?P<path>.*)\)")],
        meaning="A hook could not be started. After an exit hook fails so, the job stays running in its slot.",
        advice="Let every job's user run the file and its interpreter, and enter the directories above it.",
    ),
    Signature(
        reason="starter_hard_killed",
        forms=[Form("to hardkill", r"starter \(pid (?P<pid>\d+)\) is not responding to the request to hardkill")],
        meaning="The startd killed a starter that had not ended within KILLING_TIMEOUT, and any exit hook with it.",
        advice="If an exit hook needs that long, raise KILLING_TIMEOUT. Otherwise read that starter's log.",
    ),
    Signature(
        reason="dedicated_login_deprecated",
        forms=[Form("_DEDICATED", r"WARNING: EXECUTE_LOGIN_IS_DEDICATED is deprecated")],
        only_if_true="EXECUTE_LOGIN_IS_DEDICATED",
        meaning="EXECUTE_LOGIN_IS_DEDICATED is set, and deprecated. If true, it covers whichever account runs a job.",
        advice="If it is true, name the slots' own accounts in DEDICATED_EXECUTE_ACCOUNT_REGEXP instead, as "
        "condor_configure_tracking=dedicated_accounts does.",
    ),
    Signature(
        reason="dedicated_regexp_invalid",
        forms=[Form("Invalid regular", r'ERROR "Invalid regular expression for DEDICATED_EXECUTE_ACCOUNT_REGEXP')],
        meaning="DEDICATED_EXECUTE_ACCOUNT_REGEXP does not compile, so every starter dies and jobs stay idle.",
        advice="Correct or remove the pattern. "
        "`condor_config_val -subsystem STARTER -v DEDICATED_EXECUTE_ACCOUNT_REGEXP` shows where it is set.",
    ),
    Signature(
        reason="no_tracking_gid",
        forms=[Form("No group ID", r"Result of .*No group ID available for tracking")],
        meaning="The procd has no tracking group to give, so jobs fail to start.",
        advice="USE_GID_PROCESS_TRACKING needs a restart of the master, and a range with a gid for every slot. "
        "A restart evicts jobs, so let the running ones finish first.",
    ),
    Signature(
        reason="cgroups_unusable",
        forms=[Form("use cgroups", r"Cgroup .* cannot use cgroups|Cannot mkdir .*, failing to use cgroups")],
        meaning="HTCondor could not make a cgroup, so jobs ran without one and their processes can outlive them.",
        advice="Give HTCondor a writable cgroup tree, or choose another method with condor_configure_tracking=auto.",
    ),
    Signature(
        reason="job_suspended",
        forms=[Form("SUSPEND is TRUE", r"State change: .{0,80}?SUSPEND is TRUE")],
        meaning="The SUSPEND policy stopped a job. Where it depends on load, processes that escaped from jobs "
        "count as the owner's work and set it off.",
        advice="Audit the host while a job is suspended: the kind false_suspension says where the load comes from.",
    ),
    Signature(
        reason="group_at_allocation",
        by="group",
        verdict="kept",
        only_below_quota=True,
        forms=[Form(" - skipping, ", _QUOTA + r" \(allocation=(?P=usage)\)")],
        meaning="The negotiator skipped a group far below its quota, because it is charged for just what it asks.",
        advice="That is normal for a group with no idle job. If its jobs wait, look for ghost slots charged to it.",
    ),
    Signature(
        reason="group_skipped_below_quota",
        by="group",
        lasts=600,
        only_below_quota=True,
        forms=[Form(" - skipping, ", _QUOTA + r"(?: \(allocation=(?P<allocation>.*?)\))?")],
        meaning="The negotiator skipped a group far below its quota, because it is charged for more than it was "
        "allocated. Ghost slots do that for as long as they last.",
        advice="Clear the ghost slots that are charged to the group.",
    ),
    Signature(
        reason="execute_refused",
        forms=[
            Form("Execute path (", r"Execute path \((?P<path>.*)\) owned by uid (?P<uid>\d+) \(not user"),
            Form("Execute directory ", r"Execute directory (?P<path>.*) is invalid"),
            Form("Invalid execute directory", r'ERROR "Invalid execute directory: (?P<path>[^"]*)'),
            Form("failed on execute path", r"stat\(\) failed on execute path \((?P<path>.*)\), errno"),
            Form("stat exec path", r'ERROR(?:: | ")(?:ERROR: )?stat exec path \((?P<path>.*)\), errno'),
            Form("Error accessing execute", r'(?:ERROR ")?Error accessing execute directory (?P<path>.*) specified'),
        ],
        meaning="The startd refused an execute directory, so its slots take no job.",
        advice="The directory must exist and, from HTCondor 24.4 on, belong to HTCondor's account. Then restart the "
        "startd.",
    ),
    Signature(
        reason="sandbox_not_removed",
        forms=[
            Form("giving up!", rf'(?:After chmod\(\), still c|C)an.t remove "{_KEPT_SANDBOX}" as .*giving up!'),
            Form("Delete of execute", r"Delete of execute directory '(?P<path>.*)' failed"),
            Form("Failed to remove ", r"Failed to remove execute directory (?P<path>.*) for scheduler universe"),
        ],
        meaning="A job's sandbox could not be removed, and keeps its disk space.",
        advice="Look for mounts, immutable files and running processes in it. The playbook remediate clears it.",
        leaves=("execute_dir",),
        afterwards="This run leaves no dead sandbox here. If it happens again, look for mounts and immutable files.",
    ),
    Signature(
        reason="files_not_removed",
        forms=[
            Form("giving up!", r'(?:After chmod\(\), still c|C)an.t remove "(?P<path>.*)" as .*giving up!'),
            Form("owner, giving up", r"Directory::do_remove_file\(\): Failed to unlink\((?P<path>.*)\) as "),
            Form("still exists after", r"ERROR: (?P<path>.*) still exists after trying to add Full control"),
        ],
        meaning="A daemon gave up removing a file or a directory.",
        advice="Look for mounts, immutable files and root squash there. The playbook remediate clears what a job left.",
        leaves=("execute_dir", "spool"),
        afterwards="This run leaves no job's files here. Look for mounts, immutable files and root squash there.",
    ),
    Signature(
        reason="leftover_not_removed",
        forms=[
            Form("cleanup of LV", r"(?:Initial|Last chance) cleanup of LV (?P<name>\S+) failed"),
            Form("Failed to cleanup ", r"Failed to cleanup (?:LV|volume manager)"),
            Form("Retry to clean up", r"Retry to clean up .* '(?P<name>.*)' failed"),
            Form("Failed to remove ", r"Failed to remove container '(?P<name>.*)'"),
            Form("docker_hung", r"DockerAPI::rm returned docker_hung"),
            # A cgroup that has gone already is no leftover.
            Form("error removing cgroup", r"ProcFamilyDirect\S+ error removing cgroup (?P<name>.*): (?!No such)[^:]+$"),
            Form("is SlotBrokenCode", r"Starter exit code: \d+ which is SlotBrokenCode=(?P<code>\d+)"),
        ],
        meaning="HTCondor could not remove a job's volume, container, cgroup or directory.",
        advice="Audit this host for orphan processes, job leftovers and broken slots.",
        leaves=("orphan_proc", "job_leftover", "broken_slot"),
        afterwards="This run leaves no orphan process, job leftover or broken slot here.",
    ),
    Signature(
        reason="volumes_not_set_up",
        forms=[
            Form("for loopback device", r"Failed to create LVM [a-z ]+ for loopback device"),
            Form("lvm_setup_successful", r'ERROR "Assertion ERROR on \(lvm_setup_successful\)"'),
        ],
        meaning="The startd could not set up its volume group, and ended. It cannot start while a process still uses "
        "a volume of the startd before it.",
        advice="Audit this host for stranded starters, orphan processes and job leftovers.",
        leaves=("stranded_starter", "orphan_proc", "job_leftover"),
        afterwards="This run leaves no such leak here. The master starts the startd again by itself, within an hour.",
    ),
    Signature(
        reason="processes_not_killed",
        forms=[Form("error killing process", r"error killing process family")],
        meaning="A daemon could not kill the processes of a job or of another daemon.",
        advice="Audit this host for orphan processes and stranded starters.",
        leaves=("orphan_proc", "stranded_starter"),
        afterwards="This run leaves no orphan process or stranded starter here.",
    ),
    Signature(
        reason="starter_died",
        forms=[
            Form("Starter pid ", r"Starter pid (?P<pid>\d+) died on signal (?P<signal>\d+)"),
            Form("Starter pid ", r"Starter pid (?P<pid>\d+) exited with status (?P<status>44|4)$"),
        ],
        meaning="A starter was killed or crashed, and so did not clean up after its job.",
        advice="Audit this host for orphan processes and job leftovers. Unless a clean-up killed that starter, read "
        "the end of its log, and the kernel's for a lack of memory.",
        leaves=("orphan_proc", "job_leftover"),
        afterwards="This run leaves nothing of its job. Unless a clean-up killed that starter, read the end of its "
        "log, and the kernel's for a lack of memory.",
    ),
    Signature(
        reason="shadow_died",
        forms=[
            Form("Shadow pid ", r"Shadow pid (?P<pid>\d+) died with"),
            Form("Shadow pid ", r"Shadow pid (?P<pid>\d+) successfully killed because the [Ss]hadow was hung"),
        ],
        meaning="A shadow was killed or crashed. Its slot can stay claimed until the job's lease ends.",
        advice="Look for ghost slots, and in the kernel's log for a lack of memory.",
        leaves=("ghost_slot",),
        afterwards="This run leaves no ghost slot in the pool. Look in the kernel's log for a lack of memory.",
    ),
    Signature(
        reason="disk_full",
        forms=[
            Form(" at line ", rf'ERROR "(?!Error from ).*{_NO_ROOM}.*" at line '),
        ],
        meaning="A daemon ended because its disk or quota was full. A schedd that is down leaves its claims behind.",
        advice="Make room: the kind disk_space says what fills the disk. Never delete job_queue.log.",
    ),
    Signature(
        reason="state_log_damaged",
        forms=[
            Form("corrupt log record", r'ERROR "Error: (?:failed recovering from )?corrupt log record'),
            Form("corrupt log record", r"WARNING: Encountered corrupt log record"),
            Form("is corrupt and", r'(?:ERROR ")?Log (?P<path>.*) is corrupt and needs to be cleaned'),
            Form("rotate ClassAd log", r'(?:ERROR ")?Failed to rotate ClassAd log'),
            Form("failed, errno = ", r'ERROR "(?:write to|flush to|f(?:data)?sync of) (?P<path>.*) failed, errno = '),
        ],
        meaning="The job queue's or the accountant's log could not be read or written. Jobs that a schedd forgets "
        "leave their slots and spool files behind.",
        advice="Keep a copy of the file, and check its file system. Clear no spool files until the queue is whole.",
    ),
    Signature(
        reason="log_not_written",
        forms=[Form("had a fatal error", r"dprintf\(\) had a fatal error in pid (?P<pid>\d+)")],
        meaning="A daemon ended because it could not write its own log.",
        advice="Check the room on the file system of LOG, and that HTCondor's account owns the logs.",
    ),
    Signature(
        reason="daemon_died",
        by="daemon",
        forms=[
            # 99 is a daemon's own wish not to be restarted.
            Form(") exited with status", rf"{_DAEMON}exited with status (?!0\b|99\b)(?P<status>\d+)"),
            Form(") died due to", rf"{_DAEMON}died due to"),
            Form("no longer responding", rf"{_DAEMON}was killed because it was no longer responding"),
        ],
        meaning="A daemon ended abnormally. A startd leaves its jobs' processes and files behind, a schedd its claims.",
        advice="Read the end of that daemon's log before this time, and audit the pool.",
    ),
    Signature(
        reason="fatal_error",
        forms=[
            # A shadow ends so whenever its job or the job's node fails.
            Form(" at line ", r'ERROR "(?!Error from )(?P<message>.*)" at line \d+ in file (?!.*condor_shadow)'),
            Form("Caught signal", r"Caught signal (?P<signal>\d+): si_code"),
        ],
        meaning="A daemon or a starter ended on an error of its own, without cleaning up.",
        advice="Read the lines before this one, and audit this host.",
    ),
]

# Lines that say which job the following ones of their slot are about. One without a job ends the last.
JOB_MARKS = [
    Form("universe job with ID", r"Starting a \w+ universe job with ID: (?P<job>\d+\.\d+)"),
    Form("Remote job ID is", r"Remote job ID is (?P<job>\d+\.\d+)"),
    Form("STARTING UP", r"\*\* .* STARTING UP"),
]

# What the negotiator says of each group in each cycle.
GROUP_TURNS = [
    Form(" - BEGIN NEGOTIATION", r"Group (?P<group>.+?) - BEGIN NEGOTIATION"),
    Form(" - skipping, ", r"Group (?P<group>.+?) - skipping, "),
]

FORMS = [form for forms in (JOB_MARKS, GROUP_TURNS, *(one.forms for one in SIGNATURES)) for form in forms]
NEEDLES = sorted({form.needle for form in FORMS})  # a reader needs to pass on only the lines that hold one of these
