"""The Docker containers that this installation's starters have made."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from ...._errors import NoAnswerError
from ...._host import classads, commands, processes
from ...._host.classads import Ad, number, text
from ...._host.installation import Daemon, Installation
from ...._host.processes import Process
from ...._host.startd import Startd
from ..site import Site, sandbox_at, spellings_of
from .records import Resource, Starter, Use

LABEL = "org.htcondorproject=True"
CLOCK_SECONDS = 3600  # by how much the clock may have been set since a container was made
_NAME = re.compile(r"/?(HTCJob\d+_\d+_([\w.-]*)_PID(\d+))", re.ASCII)


@dataclass(frozen=True)
class Container(Resource):
    type = "container"
    noun = "job container"

    starter_pid: int
    first_pid: int  # 0 unless it runs
    docker: str
    timeout: float

    @property
    def job_id(self) -> str:
        return ".".join(self.name.removeprefix("HTCJob").split("_")[:2])

    def has_its_maker(self) -> bool:
        maker = processes.read(self.starter_pid)
        return bool(maker and not maker.is_dead and time.time() - processes.age(maker) < self.made_at + CLOCK_SECONDS)

    def is_of(self, starter: Starter) -> bool:
        if starter.has_other_pids:
            return starter.slot in (self.slot, None) or not self.slot
        return starter.process.pid == self.starter_pid

    def use(self) -> Use:
        return Use()

    def members(self) -> list[Process]:
        running = processes.all_running()
        found = [process for process in running if process.pid == self.first_pid]
        for parent in found:
            found += [process for process in running if process.parent == parent.pid]
        return found

    def remove(self) -> None:
        commands.run([self.docker, "rm", "--force", "--volumes", str(self.identity)], self.timeout, {}, is_action=True)


def job_containers(condor: Installation, startd: Daemon, site: Site) -> list[Resource]:
    docker = startd.config.text("DOCKER").removeprefix("sudo ").strip()
    if not os.path.isfile(docker):
        return []
    try:
        described = labelled(docker, condor.timeout)
    except NoAnswerError:
        slots = condor.status(["Name", "HasDocker"], "-direct", Startd.of(condor, startd).address)
        if any("HasDocker" in slot for slot in slots):
            raise
        return []  # only the client is installed, and HTCondor has never used it
    return list(containers_in(described, site, docker, condor.timeout))


def labelled(docker: str, timeout: float) -> list[Ad]:
    """What `docker inspect` says of each container with HTCondor's label."""

    def describe() -> list[Ad]:
        ids = commands.run([docker, "ps", "--all", "--quiet", f"--filter=label={LABEL}"], timeout, {}).split()
        return classads.parse_json(commands.run([docker, "container", "inspect", *ids], timeout, {})) if ids else []

    try:
        return describe()
    except NoAnswerError:  # a job may have ended between the two commands
        return describe()


def containers_in(described: Sequence[Ad], site: Site, docker: str, timeout: float) -> Iterator[Container]:
    """Another HTCondor can share the Docker daemon, so a container must mount its starter's sandbox here."""
    for container in described:
        name = _NAME.fullmatch(text(container, "Name"))
        mounted = (sandbox_at(text(mount, "Source"), site) for mount in container.get("Mounts") or ())
        sandbox = next((one for one in mounted if one and name and one.starter_pid == int(name[3])), None)
        if name and sandbox:
            state, user = container.get("State") or {}, text(container.get("Config") or {}, "User").partition(":")[0]
            yield Container(
                name=name[1],
                identity=text(container, "Id"),
                slot=name[2].lower(),
                made_at=_moment(text(container, "Created")),
                state=f"its state is {text(state, 'Status') or 'not known'}",
                uid=int(user) if user.isdecimal() else None,
                sandboxes=spellings_of(sandbox.path, site),
                starter_pid=sandbox.starter_pid,
                first_pid=number(state, "Pid") or 0,
                docker=docker,
                timeout=timeout,
            )


def _moment(written: str) -> float:
    try:
        return datetime.strptime(re.sub(r"\.\d+", "", written), "%Y-%m-%dT%H:%M:%S%z").timestamp()
    except ValueError as error:
        raise NoAnswerError(f"a container's time of creation cannot be read: {error}") from error
