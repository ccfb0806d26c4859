#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_spool_gc
short_description: Quarantine or delete spool files of jobs that have left the queue
description:
  - Scans the spool of every schedd on this host for sandboxes, cluster-level, factory and shadow-hook files and
    empty hash directories. It then asks that spool's own schedd for its whole queue, and proves that the answer is
    complete. Files of a queued job in any state stay, and so does anything that is not recognised.
  - Leftovers are renamed into a quarantine that only root can enter, and are purged by a later run.
  - On a full disk, the oldest are deleted for good until the schedd has room. A schedd that has crashed is judged by
    its queue log, and then started. The task fails if the spool stays full.
  - No link is followed. A leftover that holds a mount is reported as V(advice).
options:  # written by scripts/reference, from the options' definitions
  min_age:
    description: How long ago a spool leftover must have last changed, by its ctime. It needs a
      unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
    type: str
    default: 1d
  budget_count:
    description: A host clears no spool leftovers if the number of jobs that left one is above this
      and O(budget_percent) is passed too.
    type: int
    default: 1000
  budget_percent:
    description: The budget for spool leftovers in percent of the schedd's jobs, leaked ones included.
      It holds nothing back unless O(budget_count) is passed too.
    type: float
    default: 50
  quarantine:
    description: How long spool leftovers stay restorable. What has been in quarantine for longer
      is purged. A full disk cuts this short for as many of the oldest as it takes. V(0) deletes
      at once, and also purges all that earlier runs quarantined. It needs a unit, as in V(12h)
      or V(7d), unless it is V(0). Minutes are V(min), not V(m).
    type: str
    default: 7d
  alternate_roots:
    description: Further roots that C(ALTERNATE_JOB_SPOOL) sends sandboxes to. It is an expression,
      so they cannot be listed from the configuration.
    type: list
    elements: str
    default: []
  roots_are_private:
    description: Vouches that only this host's schedds write to its spool roots. Without it, a root
      on a network file system that does not hold the queue is V(unknown), and so is an alternate
      root that no schedd is configured to use.
    type: bool
    default: false
  earlier_queue:
    description: Also clear files that are older than the schedd's queue, or whose ids it has not
      issued yet. They belong to a lost queue. Set this only when that queue will not be restored.
    type: bool
    default: false
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.sweep
  - poolkeeper.htcondor._options.changes
notes:
  - If the spool is a mount of its own, the quarantine lies inside it, where C(condor_preen) leaves it alone.
seealso:
  - module: poolkeeper.htcondor.condor_quarantine
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Quarantine spool leftovers for a week
  poolkeeper.htcondor.condor_spool_gc:

- name: Delete them at once, in an alternate root too
  poolkeeper.htcondor.condor_spool_gc:
    quarantine: "0"
    alternate_roots:
      - /data/condor-spool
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
      description: The leftover's path, or that of a spool that is full.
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
      description: C(job_id) and C(root), and C(stored_at) once it is in quarantine. C(goes_for_room)
        if a full disk means that it is to be deleted for good.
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
from ..module_utils._kinds.spool.cleaner import SPOOL


def main() -> None:
    run_cleaner(SPOOL, wants_psutil=False)


if __name__ == "__main__":
    main()
