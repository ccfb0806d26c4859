"""The Docker containers that this installation's starters have made."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from ..._errors import NoAnswerError
from ..._host import classads, commands
from ..._host.classads import Ad, text
from ..._host.installation import Daemon, Installation
from ..._host.startd import Startd
from ..shared.site import Site, sandbox_at, site_of
from .records import Resource

LABEL = "org.htcondorproject=True"
_NAME = re.compile(r"/?(HTCJob\d+_\d+_[\w.-]*_PID(\d+))", re.ASCII)


def job_containers(condor: Installation, startd: Daemon) -> list[Resource]:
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
    return list(resources_in(described, site_of(condor), docker)) if described else []


def labelled(docker: str, timeout: float) -> list[Ad]:
    """What `docker inspect` says of each container with HTCondor's label."""

    def describe() -> list[Ad]:
        ids = commands.run([docker, "ps", "--all", "--quiet", f"--filter=label={LABEL}"], timeout, {}).split()
        return classads.parse_json(commands.run([docker, "container", "inspect", *ids], timeout, {})) if ids else []

    try:
        return describe()
    except NoAnswerError:  # a job may have ended between the two commands
        return describe()


def resources_in(described: Sequence[Ad], site: Site, docker: str) -> Iterator[Resource]:
    """Another HTCondor can share the Docker daemon, so a container must mount its starter's sandbox here."""
    for container in described:
        name = _NAME.fullmatch(text(container, "Name"))
        sandboxes = (sandbox_at(text(mount, "Source"), site) for mount in container.get("Mounts") or ())
        if name and any(sandbox and sandbox.starter_pid == int(name[2]) for sandbox in sandboxes):
            state = f"its state is {text(container.get('State') or {}, 'Status') or 'not known'}"
            remedy = f"Remove it with `{shlex.quote(docker)} rm --force {name[1]}`."
            yield Resource("container", name[1], text(container, "Id"), state, remedy, starter_pid=int(name[2]))
