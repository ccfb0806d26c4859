#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_quarantine
short_description: List, restore or purge quarantined spool leftovers
description:
  - Works on what M(poolkeeper.htcondor.condor_spool_gc) has quarantined on this host. No daemon needs to run.
  - An entry is selected if it matches each of O(ids), O(paths) and O(owners) that is given. Restoring and purging
    need at least one of them.
options:  # written by scripts/reference, from the options' definitions
  state:
    description: V(listed) changes nothing. V(restored) puts entries back with their owner, mode
      and times, and never replaces anything. V(purged) deletes entries for good.
    type: str
    choices:
      - listed
      - restored
      - purged
    default: listed
  ids:
    description: Ids of entries, which are those of the findings that were quarantined.
    type: list
    elements: str
  paths:
    description: Shell patterns for the original paths, or for a folder above them. V(/) selects
      everything.
    type: list
    elements: str
  owners:
    description: Shell patterns for the owners' account names.
    type: list
    elements: str
  alternate_roots:
    description: Further roots that C(ALTERNATE_JOB_SPOOL) sends sandboxes to. It is an expression,
      so they cannot be listed from the configuration.
    type: list
    elements: str
    default: []
  max_entries:
    description: The most entries to return. Totals stay exact, and every selected entry is still
      acted on.
    type: int
    default: 200
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.changes
notes:
  - It needs root.
  - A restored leftover whose job is not in the queue is a leak again once it passes the minimum age. Copy out what
    is needed, or exclude its path.
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: List the quarantine
  poolkeeper.htcondor.condor_quarantine:
  register: quarantine

- name: Restore all that cluster 4711 left
  poolkeeper.htcondor.condor_quarantine:
    state: restored
    paths: /var/spool/condor/*/cluster4711.*

- name: Empty the quarantine
  poolkeeper.htcondor.condor_quarantine:
    state: purged
    paths: /
"""

RETURN = r"""
entries:
  description: The selected entries, the newest first.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The entry's id.
      type: str
    host:
      description: The host's own name.
      type: str
    path:
      description: Where it was.
      type: str
    stored_at:
      description: Where it lies in the quarantine.
      type: str
    owner:
      description: Its owner's account.
      type: str
    disk_bytes:
      description: Its size on disk.
      type: int
    quarantined_at:
      description: When it was moved, in ISO 8601.
      type: str
    restorable:
      description: False once a purge has begun.
      type: bool
    evidence:
      description: Why it was taken for a leftover.
      type: str
    outcome:
      description: V(none), V(would_restore), V(would_purge), V(restored), V(purged) or V(failed).
      type: str
    outcome_detail:
      description: Why it failed.
      type: str
summary:
  description: Exact C(entries), C(disk_bytes), C(failed) and C(entries_omitted).
  returned: success
  type: dict
damaged:
  description: Batches whose manifest cannot be read. They are left as they are.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._kinds.spool import quarantine_module


def main() -> None:
    run_module(quarantine_module.OPTIONS, quarantine_module.manage)


if __name__ == "__main__":
    main()
