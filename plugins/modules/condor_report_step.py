#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_report_step
short_description: Render, merge and deliver reports (internal)
description:
  - An action on the controller. It reads the role's variables, and copies files to and from the host that the task
    is delegated to.
  - This is a part of the role C(poolkeeper.htcondor.condor_report). Its options and results can change in any release.
options:
  step:
    description: V(deliver) hands on the report of a run. V(rebuild) first makes one from saved reports.
    type: str
    required: true
    choices: [deliver, rebuild]
  folder:
    description: Where the run has written its report, if not in C(condor_report_dir) itself.
    type: str
  expected_hosts:
    description: The hosts that the reports of slices must cover between them.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: The role switches check mode off for it, since a check job must deliver its report too.
    support: none
  diff_mode:
    description: Writing a report is not a change.
    support: none
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use the role, which calls this
  ansible.builtin.import_role:
    name: poolkeeper.htcondor.condor_report
"""

RETURN = r"""
delivered:
  description: Where the report went.
  returned: success
  type: list
  elements: str
path:
  description: The C(report.json) that was written.
  returned: for O(step=rebuild)
  type: str
summary:
  description: Its exact totals.
  returned: for O(step=rebuild)
  type: dict
"""
