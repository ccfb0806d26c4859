"""Runs the work of condor_orphan_procs in check mode. Prints its CPU, without Python's start and the imports."""

import json
import resource

from module_utils._core import options, results
from module_utils._kinds.orphan_proc.cleaner import ORPHAN_PROC
from module_utils._kinds.runs import Run


def cpu():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(one.ru_utime + one.ru_stime for one in used)


before = cpu()
settings = options.read({**options.SWEEP, **ORPHAN_PROC.options}, {"min_age": "0", "confirm_delay": "0"})
run = Run(settings, [(ORPHAN_PROC, {})])
look = run.clean([ORPHAN_PROC.name], check_mode=True)[ORPHAN_PROC.name]
result = results.result_of(look, run.host, settings["max_findings"])
print(json.dumps({"cpu": cpu() - before, **result}))
