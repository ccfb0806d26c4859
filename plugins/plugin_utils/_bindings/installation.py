"""The controller in place of a host of the pool, with HTCondor's bindings in place of its programs."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ...module_utils._errors import NoAnswerError
from ...module_utils._host import commands
from ...module_utils._host.classads import Ad
from ...module_utils._host.config import Config
from ...module_utils._host.installation import Installation
from ...module_utils._host.schedd import Schedd, schedd_at

PROGRAM = os.path.join(os.path.dirname(__file__), "query.py")


class Bindings(Installation):
    def __init__(self, timeout: float, collectors: str, knobs: Mapping[str, str]) -> None:
        super().__init__(timeout)
        self._collectors = collectors
        self.environment = {f"_CONDOR_{name}": value for name, value in knobs.items()}

    @property
    def exists(self) -> bool:
        return True

    @property
    def daemon_names(self) -> list[str]:
        return []

    @cached_property
    def config(self) -> Config:
        knobs = json.loads(self.query("knobs", "CONDOR_VERSION", "FULL_HOSTNAME", "UPDATE_INTERVAL"))
        return Config({**knobs, "COLLECTOR_HOST": self._collectors})

    def run(self, program: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        if program != "condor_status":
            raise NoAnswerError(f"the controller has no {program}")
        return self.query(program, *arguments)

    def query(self, *arguments: str) -> str:
        # Without a configuration the bindings warn, and that would stand before every error.
        quiet = {"PYTHONWARNINGS": "ignore", "PYTHONIOENCODING": "utf-8"}
        try:
            return commands.run([sys.executable, PROGRAM, *arguments], self.timeout, {**quiet, **self.environment})
        except NoAnswerError as error:
            raise NoAnswerError(str(error).replace(os.path.basename(sys.executable), "the query", 1)) from None


class _BoundSchedd(Schedd):
    def __init__(self, condor: Bindings, address: str) -> None:
        super().__init__(condor, address)
        self._bindings = condor

    def each_job(self, attributes: Sequence[str], constraint: str | None = None) -> Iterator[Ad]:
        """The bindings give a whole reply or none."""
        columns = self.columns_for(attributes)
        for line in self._bindings.query("jobs", self.address, constraint or "true", *columns).splitlines():
            yield dict(zip(columns, json.loads(line)))


schedd_at.register(Bindings, _BoundSchedd)
