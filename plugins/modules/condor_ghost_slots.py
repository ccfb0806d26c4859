#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_ghost_slots
short_description: Free slots that are claimed for jobs that their schedd no longer runs there
description:
  - Reads the slots from this host's startd and asks each claim's own schedd about it. A claim that the schedd does
    not back in two looks is a ghost. A schedd that does not answer means V(unknown), and nothing is done.
  - Frees all ghosts at once with C(condor_vacate -fast), signals a starter only if that is refused or too slow, and
    confirms with the startd, the kernel and the collector.
  - Removes slot ads that only the collector has, once the running startd denies them.
  - A stopped starter whose job is still backed, and a starter that survives SIGKILL, are reported as V(advice).
options:  # written by scripts/reference, from the options' definitions
  min_age:
    description: How long the job must have been on its slot. For a stale ad, how long ago the startd
      wrote it. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
    type: str
    default: 10m
  budget_count:
    description: A host clears no ghost slots if the number of jobs that left one is above this
      and O(budget_percent) is passed too.
    type: int
    default: 10
  budget_percent:
    description: The budget for ghost slots in percent of the host's jobs, leaked ones included.
      It holds nothing back unless O(budget_count) is passed too.
    type: float
    default: 50
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.sweep
  - poolkeeper.htcondor._options.changes
notes:
  - Clearing needs root, and ADMINISTRATOR access to the startd from its own host.
  - Without psutil, starters are neither inspected nor signalled. A ghost is then V(unknown) on a host with exit
    hooks, and where there is an exclusion by command or path.
seealso:
  - module: poolkeeper.htcondor.condor_orphan_procs
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Free ghost slots
  poolkeeper.htcondor.condor_ghost_slots:

- name: List ghosts of any age, except one user's
  poolkeeper.htcondor.condor_ghost_slots:
    min_age: "0"
    exclude:
      - owner: alice
  check_mode: true
  register: ghosts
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
      description: The slot's name.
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
      description: C(global_job_id), C(schedd), C(accounting_group), C(starter_pid) and C(sandbox).
        C(belongings) names the cgroup, volume and container that would go with it.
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
from ..module_utils._kinds.ghost_slot.cleaner import GHOST_SLOT


def main() -> None:
    run_cleaner(GHOST_SLOT, wants_psutil=True)


if __name__ == "__main__":
    main()
