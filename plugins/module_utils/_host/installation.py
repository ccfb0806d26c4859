"""The HTCondor that is installed on this host: its programs, its configuration and its daemons."""

from __future__ import annotations

import copy
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._errors import NoAnswerError
from . import classads, commands
from .classads import Ad
from .config import Config

USUAL_FOLDERS = ("/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin")
_ENVIRONMENT_KNOB = re.compile(r"(_condor_[\w.]+|CONDOR_CONFIG)=([^\s;\"']*)", re.IGNORECASE)


@dataclass(frozen=True)
class Daemon:
    name: str  # as DAEMON_LIST has it
    config: Config


class Installation:
    def __init__(self, timeout: float, config_file: str | None = None, bin_dir: str | None = None) -> None:
        self.timeout = timeout
        self._environment = {"CONDOR_CONFIG": config_file} if config_file else {}
        named = [bin_dir, os.path.join(bin_dir, os.pardir, "sbin")] if bin_dir else []
        self._search_path = os.pathsep.join([*named, *filter(os.path.isabs, os.get_exec_path()), *USUAL_FOLDERS])
        self._configs: dict[tuple[str, str], Config] = {}

    def with_timeout(self, timeout: float) -> Installation:
        other = copy.copy(self)
        other.timeout = timeout
        return other

    @property
    def exists(self) -> bool:
        return shutil.which("condor_config_val", path=self._search_path) is not None

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        path = shutil.which(program, path=self._search_path)
        if path is None:
            raise NoAnswerError(f"{program} is not in {self._search_path}")
        return commands.run([path, *arguments], self.timeout, {**self._environment, **(environment or {})})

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
        listed = self.config.words("DAEMON_LIST") + self.config.words("MASTER_HA_LIST")
        return list(dict.fromkeys(name.upper() for name in listed))

    def daemons(self, subsystem: str) -> list[Daemon]:
        """Each configured daemon of one type, such as SCHEDD, whether or not it runs."""
        programs = {f"condor_{subsystem.lower()}", os.path.basename(self.config.text(subsystem))}
        names = (name for name in self.daemon_names if os.path.basename(self.config.text(name)) in programs)
        return [Daemon(name, self.config_of(subsystem, name)) for name in names]

    def config_of(self, subsystem: str, name: str | None = None) -> Config:
        """The configuration as a daemon of that type, and that name in DAEMON_LIST, sees it. Read once."""
        key = subsystem, name or subsystem
        if key not in self._configs:
            self._configs[key] = self._dump_as(*key)
        return self._configs[key]

    def _dump_as(self, subsystem: str, name: str) -> Config:
        # The master gives a daemon of its own naming that name as its local name, unless its arguments have one.
        given = re.search(r"-local-name\s+([\w.-]+)", self.config.text(f"{name}_ARGS"))
        local_name = given[1] if given else None if name == subsystem else name
        environment = dict(_ENVIRONMENT_KNOB.findall(self.config.text(f"{name}_ENVIRONMENT")))
        naming = ["-local-name", local_name] if local_name else []
        return self._dump("-subsystem", subsystem, *naming, environment=environment)

    def _dump(self, *arguments: str, environment: Mapping[str, str] | None = None) -> Config:
        return Config.from_dump(self.run("condor_config_val", *arguments, "-dump", "-expand", environment=environment))
