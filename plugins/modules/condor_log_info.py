#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_log_info
short_description: Find known faults in HTCondor's daemon logs
description:
  - Recognises the lines that leaks and their causes leave in the logs, groups them, and says what each means and
    what to do. The signatures are listed in C(docs/reference/codes.md).
  - By default it reads the last day of the logs of the master, startd, starters, schedd, shadows and negotiator,
    rotated copies included. With O(paths) it needs no HTCondor, and reads logs from any host, Windows too.
options:  # written by scripts/reference, from the options' definitions
  paths:
    description: Files to read in place of the host's own logs. They may be packed with gzip, bzip2
      or xz. Shell patterns are expanded. A folder stands for its files that have C(Log) in their
      name.
    type: list
    elements: path
  since:
    description: How far back to read. V(0) reads everything. The default is V(24h) for the host's
      own logs, and everything for O(paths). It needs a unit, as in V(30min), V(12h) or V(7d), unless
      it is V(0).
    type: str
  time_format:
    description: The C(DEBUG_TIME_FORMAT) with which the logs were written. HTCondor's own formats
      and ISO 8601 need none, and the host's own setting is found by itself. Give it for O(paths)
      whose dates have the day before the month.
    type: str
  deadline:
    description: How long reading may take before the task fails. A duration such as V(90s) or V(5m),
      up to a day; a bare number is seconds.
    type: str
    default: 15m
  max_findings:
    description: The most findings to return. Totals stay exact.
    type: int
    default: 200
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.reads
notes:
  - HTCondor logs a hook's timeout and the removal of a Windows profile only under C(D_FULLDEBUG).
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Diagnose the last week on each host
  poolkeeper.htcondor.condor_log_info:
    since: 7d
  register: logs

- name: Diagnose logs that were copied from a Windows node
  poolkeeper.htcondor.condor_log_info:
    paths: /srv/tickets/4711/StarterLog.*
  delegate_to: localhost
"""

RETURN = r"""
applicable:
  description: False on a host without HTCondor, unless O(paths) is given.
  returned: success
  type: bool
findings:
  description:
    - One for each signature that was seen, and for each file that could not be read. They have the same fields as
      the findings of the cleaners.
  returned: success
  type: list
  elements: dict
  contains:
    reason:
      description: The signature's code.
      type: str
      sample: childalive_gave_up
    verdict:
      description: V(advice) for a fault, V(kept) for a line that may be harmless, V(unknown) for an unread file.
      type: str
    subject:
      description: The accounting group or the hook, where there is one. Otherwise the first file.
      type: str
    evidence:
      description: What it means, how often and when it was logged, an example, and what to do.
      type: str
    details:
      description:
        - C(count), C(first_seen), C(last_seen), C(example), C(meaning) and C(advice); up to 20 each of C(slots),
          C(jobs) and C(files); and what the example names, such as C(path), C(group) or C(quota).
        - Times are in ISO 8601 and local, as in the log. They are null if no line's date could be read.
      type: dict
summary:
  description: Exact totals by verdict. C(healthy) counts the files that were read and show no fault.
  returned: success
  type: dict
files_read:
  description: How many files had something to read within the time window.
  returned: success
  type: int
bytes_read:
  description: How much of them was searched, after unpacking.
  returned: success
  type: int
"""

from ..module_utils._entry import run_module
from ..module_utils._inspect.logs import info


def main() -> None:
    run_module(info.OPTIONS, info.read_logs)


if __name__ == "__main__":
    main()
