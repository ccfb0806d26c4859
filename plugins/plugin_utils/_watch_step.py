"""The one step of the role condor_watch."""

from __future__ import annotations

import json

from ..module_utils._core.options import HTCONDOR
from ..module_utils._kinds.shared.watched import KINDS
from ._ansible import Result, command_line
from ._names import refuse_unknown
from ._run.command_line import refuse_cut_values
from ._settings import Settings
from ._transport.action import HostAction
from ._variables import Variables
from ._watch_settings import VARIABLES

MODULE = "condor_internal_watch"
# With these the check judges as an audit does. The others only bear on clearing.
KEPT = (*HTCONDOR, "confirm_delay", "exclude", "kinds")


def watch(task: HostAction) -> Result:
    refuse_cut_values(command_line())
    refuse_unknown(task.variables)
    variables = Variables(task.variables, task.lookup)
    variables.refuse_blank("condor_watch_state")
    own, settings = variables.settings(VARIABLES), Settings(task.variables, task.lookup)
    if task.is_windows:
        return {"msg": "Windows hosts are not watched."}
    # All of them, whatever condor_cleanup_kinds says: the counts are read as being of all.
    check = {name: value for name, value in settings.module_options(KINDS).items() if name in KEPT}
    return task.run_on_host(MODULE, {"request": json.dumps({"check": check, "watch": own})})
