#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_cleanup_step
short_description: Carry out one step of a run over the pool (internal)
description:
  - An action on the controller. It reads the role's variables and the results of the earlier steps, and calls a
    module on the host where the step needs one.
  - This is a part of the role C(poolkeeper.htcondor.condor_cleanup). Its options and results can change in any release.
options:
  step:
    description: The step.
    type: str
    required: true
    choices: [inspect, survey, choose_askers, ask, choose_suspects, prove, gate, clear, report]
  clearing:
    description: For O(step=gate), whether the run goes on to clear.
    type: bool
    default: false
  pool:
    description: For O(step=ask), the value of C(COLLECTOR_HOST) whose hosts' questions are asked.
    type: str
  for_the_pool:
    description: For O(step=ask), whether to look for the kinds of the pool itself too, as the first batch does.
    type: bool
    default: true
  settled_pool:
    description: For O(step=ask), the pool that the host before this one has answered for.
    type: str
extends_documentation_fragment:
  - poolkeeper.htcondor._options.changes
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use the role, which calls this
  ansible.builtin.import_role:
    name: poolkeeper.htcondor.condor_cleanup
"""

RETURN = r"""
hosts:
  description: The hosts that the next step needs.
  returned: for O(step=choose_suspects) and O(step=gate)
  type: list
  elements: str
"""
