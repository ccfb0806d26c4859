"""Where Ansible meets the collection's code on a host. Nothing below this knows AnsibleModule."""

from __future__ import annotations

import gc
import glob
import sys
from collections.abc import Mapping
from typing import Any, Callable

from ansible.module_utils.basic import AnsibleModule, _load_params
from ansible.module_utils.common.respawn import has_respawned, probe_interpreters_for_module, respawn_module

from ._core import options, results
from ._core.findings import Look
from ._core.options import Options
from ._core.text import printable
from ._errors import PoolkeeperError
from ._host import processes
from ._host.controller import Controller
from ._kinds.kind import Kind
from ._kinds.runs import Run

Work = Callable[[Mapping[str, Any], bool], Mapping[str, Any]]  # takes the settings, and whether this is check mode
SYSTEM_PYTHONS = ("/usr/bin/python3", "/usr/libexec/platform-python", "/usr/bin/python3.9", "/usr/bin/python3.1[0-9]")


def run_module(accepted: Options, work: Work, wants_psutil: bool = False) -> None:
    module = AnsibleModule(argument_spec=options.argument_spec(accepted), supports_check_mode=True)
    gc.set_threshold(1_000_000)  # or Python searches a large spool's records for cycles again and again
    controller = Controller()
    try:
        controller.watch()
        # Ansible takes null for an option that was left out. A selection that got lost must count as an empty one.
        lost = {name: "" for name, value in _load_params().items() if name in options.ONLY and value is None}
        settings = options.read(accepted, {**module.params, **lost})
        if wants_psutil:
            _move_to_a_python_with_psutil()
        controller.take_lease()
        result = dict(work(settings, bool(module.check_mode)))
    except (PoolkeeperError, OSError) as error:
        module.fail_json(msg=printable(str(error)))
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    if not module._diff:
        result.pop("diff", None)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**{"changed": False, **result})


def cleaner_options(kind: Kind) -> Options:
    return {**options.SWEEP, **kind.options}


def run_cleaner(kind: Kind, wants_psutil: bool) -> None:
    """A module that finds and clears one kind."""

    def clean(settings: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
        run = Run(settings, [(kind, {})])
        looks = run.clean([kind.name], check_mode)
        result = results.result_of(looks.get(kind.name, Look()), run.host, settings["max_findings"])
        effects = results.effects_of(looks, settings["max_findings"])
        return {"applicable": bool(looks), "run_id": run.journal.run_id, **result, **effects}

    run_module(cleaner_options(kind), clean, wants_psutil)


def _move_to_a_python_with_psutil() -> None:
    """Ansible may pick a Python that lacks the distribution's packages."""
    if processes.HAS_PSUTIL or has_respawned():
        return
    others = [path for pattern in SYSTEM_PYTHONS for path in sorted(glob.glob(pattern)) if path != sys.executable]
    # Only Python 3.9 and newer has zoneinfo, and this code needs one of those.
    if interpreter := probe_interpreters_for_module(others, "psutil, zoneinfo"):
        respawn_module(interpreter)
