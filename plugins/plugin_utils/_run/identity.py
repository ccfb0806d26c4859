"""What the report and each host's journal say of a run: its id, who started it, and its plan."""

from __future__ import annotations

import socket

from ...module_utils._core.findings import stable_id
from ...module_utils._core.journal import RunHeading, logged_in_user
from ...module_utils._core.text import printable
from .._ansible import Action
from .._settings import Settings
from .._variables import Variables
from . import artifacts
from .state import RunRecord


def of_cleanup(task: Action, run: RunRecord, settings: Settings) -> RunHeading:
    """The same in each batch of a play, and another for each use of the role."""
    plan = run.plan and printable(f"{settings.plan or artifacts.SOURCE}, made at {run.plan['created_at']}")
    return _heading(task, stable_id(task.play_id, run.mode, run.use), plan or None)


def of_playbook(task: Action) -> RunHeading:
    """The same in each play."""
    return _heading(task, stable_id(socket.gethostname(), task.local_tmp), None)


def _heading(task: Action, run_id: str, plan: str | None) -> RunHeading:
    awx = Variables(task.variables, task.lookup)
    job, operator = awx.get("awx_job_id"), awx.get("awx_user_name")
    if job and not operator:  # a schedule starts a job in nobody's name
        operator = f"schedule {name}" if (name := awx.get("awx_schedule_name")) else "AWX"
    operator = printable(str(operator or f"{logged_in_user()}@{socket.gethostname()}"))
    return {"id": run_id, "operator": operator, "awx_job": printable(str(job)) if job else None, "plan": plan}
