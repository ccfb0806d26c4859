#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_journal_info
short_description: Tell what this collection has done on a host, when, and for whom
description:
  - Reads the host's journal, with its rotated copies, which may be packed with gzip, bzip2 or xz. With no options it
    returns the newest entries. An entry must match each option that is set.
  - Each action is listed once, by its outcome. If the run was killed before that, it is listed by its intent.
  - A damaged line is skipped with a warning. It needs no HTCondor, and root only for the host's own journal.
options:  # written by scripts/reference, from the options' definitions
  since:
    description: Only entries from this time on, as V(2027-01-31), V(2027-01-31T06:00Z), or how
      long ago, as V(12h) or V(7d). Without a zone it is the host's time, and a day stands for its
      start.
    type: str
  until:
    description: Only entries before this time, which is written as O(since) is.
    type: str
  kinds:
    description: Only these kinds of leak. V(configure) has changes of the configuration, and V(quarantine)
      what was restored or purged on request.
    type: list
    elements: str
  owners:
    description: Only what these users owned, as names or shell patterns.
    type: list
    elements: str
  jobs:
    description: Only what these jobs left, as V(12.0), V(12) or V(ap1.example.org#12.0), in a list
      or with commas.
    type: raw
  runs:
    description: Only the runs with these ids, as the report's C(run_id) has them.
    type: list
    elements: str
  paths:
    description: Files to read in place of the host's own journal, such as copies from other hosts,
      Windows ones too. Shell patterns are expanded. A folder stands for its C(journal.jsonl) and
      the rotated copies of that.
    type: list
    elements: path
  max_entries:
    description: The most entries to return, of which the newest are chosen. Totals stay exact.
    type: int
    default: 100
extends_documentation_fragment:
  - poolkeeper.htcondor._options.reads
attributes:
  platform:
    description: The hosts that it runs on.
    support: N/A
    platforms: linux
version_added: 0.2.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: What was cleared of alice's last week
  poolkeeper.htcondor.condor_journal_info:
    since: 7d
    owners: alice
  become: true
  register: journal

- name: What one run did, by the id in its report
  poolkeeper.htcondor.condor_journal_info:
    runs: 3f9a1c0de27b4a65
  become: true
"""

RETURN = r"""
entries:
  description: The newest first. One about a leak also has the fields of its finding, as in C(docs/findings.md).
  returned: success
  type: list
  elements: dict
  contains:
    time:
      description: In ISO 8601.
      type: str
    event:
      description: V(outcome), V(intent) for an action that has none, or a step of a change of the configuration.
      type: str
    run:
      description: The id of the run.
      type: str
    operator:
      description: Who started it. This and the next two are null in entries of release 0.1.
      type: str
    awx_job:
      description: The id of its AWX job, if it had one.
      type: str
    plan:
      description: The plan that limited it, if one did.
      type: str
runs:
  description: The newest 100 runs that have matching entries, each with C(run), C(operator), C(awx_job), C(plan),
    the number of those C(entries), and the C(time) of the last.
  returned: success
  type: list
  elements: dict
summary:
  description: The exact numbers of matching C(entries) and C(runs), C(entries_omitted), and in C(kinds) the entries by
    kind and outcome. An intent counts as V(unfinished).
  returned: success
  type: dict
files:
  description: The files that were read.
  returned: success
  type: list
  elements: str
is_whole:
  description: False if any part of them could not be read.
  returned: success
  type: bool
"""

from ..module_utils._entry import run_module
from ..module_utils._inspect import journal_info
from ..module_utils._kinds.catalogue import KINDS


def main() -> None:
    run_module(journal_info.options_for(KINDS), journal_info.read_journal)


if __name__ == "__main__":
    main()
