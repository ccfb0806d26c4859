#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_execute_gc
short_description: Delete job sandboxes whose starter is gone
description:
  - Looks at each folder C(dir_PID) in C(EXECUTE), C(SLOTn_EXECUTE) and C(LOCAL_UNIV_EXECUTE), on a busy node too.
    Any other name is left alone.
  - A sandbox stays while its starter lives, while any process stands in it or has one of its files open or mapped,
    and while it has a mount. Another process that has got the starter's pid does not protect it.
  - Deleting follows no link and enters no mount. There is no quarantine, since HTCondor never reads a sandbox again.
options:  # written by scripts/reference, from the options' definitions
  min_age:
    description: How long ago a leftover sandbox must have last changed. It needs a unit, as in
      V(30min), V(12h) or V(7d), unless it is V(0).
    type: str
    default: 1h
  budget_count:
    description: A host clears no execute directories if the number of leftover sandboxes is above
      this and O(budget_percent) is passed too.
    type: int
    default: 100
  budget_percent:
    description: The budget for execute directories in percent of the host's sandboxes, leaked ones
      included. It holds nothing back unless O(budget_count) is passed too.
    type: float
    default: 50
  roots_are_private:
    description: Vouches that only this host's starters use its execute roots. Without it, a root
      on a network file system is V(unknown).
    type: bool
    default: false
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.sweep
  - poolkeeper.htcondor._options.changes
requirements:
  - psutil, in any of the host's Pythons; the playbook C(poolkeeper.htcondor.prepare) installs it
notes:
  - It needs root.
  - Alone, this module spares a sandbox that an orphan process uses. The role clears both in one run.
seealso:
  - module: poolkeeper.htcondor.condor_orphan_procs
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: End orphan processes
  poolkeeper.htcondor.condor_orphan_procs:

- name: Delete leftover sandboxes, except one that is kept for debugging
  poolkeeper.htcondor.condor_execute_gc:
    exclude:
      - path: /var/lib/condor/execute/dir_4711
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
      description: The sandbox's path.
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
      description: C(root) and C(starter_pid).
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
from ..module_utils._kinds.execute_dir.cleaner import EXECUTE_DIR


def main() -> None:
    run_cleaner(EXECUTE_DIR, wants_psutil=True)


if __name__ == "__main__":
    main()
