"""The HTCondor that is installed on this host: its programs, its configuration and its daemons."""

from __future__ import annotations

import copy
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._errors import NoAnswerError
from . import classads, commands, knob_values, tarball
from .classads import Ad
from .config import Config

USUAL_FOLDERS = ("/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin")
_PARENTS = {"STARTER": "STARTD", "SHADOW": "SCHEDD"}  # whose environment they inherit


@dataclass(frozen=True)
class Daemon:
    name: str  # as DAEMON_LIST has it
    config: Config


def _search_path(bin_dir: str | None) -> str:
    named = [bin_dir, os.path.join(bin_dir, os.pardir, "sbin")] if bin_dir else []
    return os.pathsep.join([*named, *filter(os.path.isabs, os.get_exec_path()), *USUAL_FOLDERS])


def locate(config_file: str | None, bin_dir: str | None) -> tuple[str | None, str | None]:
    """These two as given or, on a host where they lead to no HTCondor, as the running master has them."""
    if bin_dir or shutil.which("condor_config_val", path=_search_path(None)) or not tarball.root_masters():
        return config_file, bin_dir
    return tarball.locate(tarball.root_masters(), config_file)


class Installation:
    others: Sequence[Installation] = ()  # that root runs on this host too, once they have been looked for
    label: str = ""  # of one that was found beside the first: its configuration file

    def __init__(self, timeout: float, config_file: str | None = None, bin_dir: str | None = None) -> None:
        self.timeout = timeout
        self.doubt = ""  # why an HTCondor that runs here is not used
        try:
            config_file, bin_dir = locate(config_file, bin_dir)
        except NoAnswerError as error:
            self.doubt = str(error)
        self.config_file = config_file
        self.environment = {"CONDOR_CONFIG": config_file} if config_file else {}
        self._search_path = _search_path(bin_dir)
        self._configs: dict[tuple[str, str], Config] = {}
        self._results: dict[str, str | None] = {}

    def with_timeout(self, timeout: float) -> Installation:
        other = copy.copy(self)
        other.timeout = timeout
        return other

    @property
    def exists(self) -> bool:
        return bool(self.doubt or shutil.which("condor_config_val", path=self._search_path))

    @property
    def bin_dir(self) -> str:
        """Resolved."""
        return os.path.realpath(os.path.dirname(shutil.which("condor_config_val", path=self._search_path) or "/"))

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        path = shutil.which(program, path=self._search_path)
        if path is None or self.doubt:
            raise NoAnswerError(self.doubt or f"{program} is not in {self._search_path}")
        try:
            return commands.run([path, *arguments], self.timeout, {**self.environment, **(environment or {})})
        except NoAnswerError as error:
            if program in commands.QUERIES and '"DENIED"' in str(error):
                raise NoAnswerError(f"{str(error).rstrip('.')}. That daemon's ALLOW_READ would allow it") from error
            raise

    def status(self, attributes: Sequence[str], *arguments: str) -> list[Ad]:
        return classads.parse_json(self.run("condor_status", *arguments, "-json", "-attributes", ",".join(attributes)))

    def live_value(self, address: str, knob: str) -> str:
        """A knob as the running daemon at that address has it."""
        value = self.run("condor_config_val", "-address", address, knob).strip()
        return "" if value.startswith("Not defined") else value

    @cached_property
    def config(self) -> Config:
        return self._dump()

    @property
    def version(self) -> str:
        return self.config.text("CONDOR_VERSION")

    @property
    def machine(self) -> str:
        return self.config.text("FULL_HOSTNAME")

    @property
    def daemon_names(self) -> list[str]:
        master = self.config_of("MASTER")
        listed = master.words("DAEMON_LIST") + master.words("MASTER_HA_LIST")
        return list(dict.fromkeys(name.upper() for name in listed))

    def daemons(self, subsystem: str) -> list[Daemon]:
        """Each configured daemon of one type, such as SCHEDD, whether or not it runs."""
        master = self.config_of("MASTER")
        programs = {f"condor_{subsystem.lower()}", os.path.basename(master.text(subsystem))}
        names = (name for name in self.daemon_names if os.path.basename(master.text(name)) in programs)
        return [Daemon(name, self.config_of(subsystem, name)) for name in names]

    def config_of(self, subsystem: str, name: str | None = None) -> Config:
        """The configuration as a daemon of that type, and that name in DAEMON_LIST, sees it. Read once."""
        key = subsystem, name or subsystem
        if key not in self._configs:
            self._configs[key] = self.read_as(*key)
        return self._configs[key]

    def read_as(self, subsystem: str, name: str, environment: Mapping[str, str] | None = None) -> Config:
        """Read anew, with these variables on top of those that the daemon is started with."""
        local_name, inherited = self._start_of(subsystem, name)
        naming = ["-local-name", local_name] if local_name else []
        return self._dump("-subsystem", subsystem, *naming, environment={**inherited, **(environment or {})})

    def environment_of(self, name: str) -> dict[str, str]:
        """What the master adds to the environment of the daemon of that name, or its arguments do."""
        master = self.config_of("MASTER")
        entries = knob_values.environment_entries(master.text(f"{name}_ENVIRONMENT")) or []
        pairs = (entry.partition("=") for entry in entries)
        # A library that is meant for the daemon changes no knob.
        environment = {key: value for key, __, value in pairs if key and not key.startswith("LD_")}
        config_file = self._argument_of(name, "-c", "-config")
        return {**environment, **({"CONDOR_CONFIG": config_file} if config_file else {})}

    def _start_of(self, subsystem: str, name: str) -> tuple[str | None, dict[str, str]]:
        if name == "MASTER":
            return None, {}
        own_name = None if name == subsystem else name
        if subsystem in _PARENTS:
            return own_name, self.environment_of(_PARENTS[subsystem])
        log = self._argument_of(name, "-l", "-log")
        # The master gives a daemon of its own naming that name as its local name, unless its arguments have one.
        local_name = self._argument_of(name, "-local-name") or own_name
        return local_name, {**self.environment_of(name), **({"_CONDOR_LOG": log} if log else {})}

    def _argument_of(self, name: str, *options: str) -> str | None:
        words = knob_values.arguments(self.config_of("MASTER").text(f"{name}_ARGS")) or []
        return next((value for option, value in zip(words, words[1:]) if option in options), None)

    def _dump(self, *arguments: str, environment: Mapping[str, str] | None = None) -> Config:
        dump = self.run("condor_config_val", *arguments, "-dump", "-expand", "-verbose", environment=environment)
        return Config.from_dump(dump, self.evaluate)

    def evaluate(self, expression: str) -> str | None:
        """Asked once."""
        if expression not in self._results:
            (self._results[expression],) = knob_values.evaluate(self, [expression])
        return self._results[expression]
