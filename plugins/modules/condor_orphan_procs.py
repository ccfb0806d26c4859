#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_orphan_procs
short_description: End processes that outlived their HTCondor job
description:
  - Traces each process that has lost its parent to a job of this HTCondor, by mount namespace, cgroup, tracking
    group or dedicated account. The environment and open files count only as support.
  - If that job's starter is gone, the process and all that descend from it get SIGTERM, then SIGKILL until none is
    left. A reused pid is never signalled.
  - Unkillable processes, and families with a terminal or a pid namespace of their own, are reported as V(advice).
options:  # written by scripts/reference, from the options' definitions
  min_age:
    description: How long ago the job must have ended. If the kernel does not tell, the age of its
      oldest process. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
    type: str
    default: 10m
  budget_count:
    description: A host clears no orphan processes if the number of jobs that left one is above
      this and O(budget_percent) is passed too.
    type: int
    default: 25
  budget_percent:
    description: The budget for orphan processes in percent of the host's jobs, leaked ones included.
      It holds nothing back unless O(budget_count) is passed too.
    type: float
    default: 50
  grace:
    description: The time between SIGTERM and SIGKILL. A duration such as V(90s) or V(5m); a bare
      number is seconds.
    type: str
    default: 10s
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.sweep
  - poolkeeper.htcondor._options.changes
requirements:
  - psutil, in any of the host's Pythons; the playbook C(poolkeeper.htcondor.prepare) installs it
notes:
  - Without root or psutil the result is one V(unknown) finding.
  - Alone, this module spares all that a live starter holds, even a ghost slot's. The role clears both in one run.
seealso:
  - module: poolkeeper.htcondor.condor_ghost_slots
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: End orphan processes
  poolkeeper.htcondor.condor_orphan_procs:

- name: Give them a minute to end, and spare a cache server that jobs share
  poolkeeper.htcondor.condor_orphan_procs:
    grace: 1m
    exclude:
      - command: sccache
"""

RETURN = r"""
# scripts/reference fills in what tests/shared_results.yml has
applicable:
  description: False on a host without HTCondor, or without the daemon that leaks this kind.
  returned: always
  type: bool
findings:
  description: Up to O(max_findings) findings. Plainly healthy things are counted, not listed.
    The collection's C(docs/findings.md) has every field, and C(docs/reference/codes.md) every
    reason code.
  returned: always
  type: list
  elements: dict
  contains:
    id:
      description: The same in each run while it is the same thing. O(only) takes these.
      type: str
    subject:
      description: The pid of the family's oldest process, as V(pid 4711).
      type: str
    verdict:
      description: V(leak), V(kept), V(unknown) or V(advice).
      type: str
    evidence:
      description: The facts behind the verdict.
      type: str
    outcome:
      description: V(none), V(would_clear), V(cleared), V(held_back) or V(failed).
      type: str
    details:
      description: C(pids), C(processes), C(command), C(sandbox) and C(slot).
      type: dict
summary:
  description: Exact counts by verdict and outcome, with C(lost), C(regained) and C(findings_omitted).
  returned: always
  type: dict
run_id:
  description: The id under which its actions are in the host's journal.
  returned: always
  type: str
"""

from ..module_utils._entry import run_cleaner
from ..module_utils._kinds.orphan_proc.cleaner import ORPHAN_PROC


def main() -> None:
    run_cleaner(ORPHAN_PROC, wants_psutil=True)


if __name__ == "__main__":
    main()
