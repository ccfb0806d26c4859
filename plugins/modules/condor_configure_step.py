#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_configure_step
short_description: Carry out one step of configuring a host (internal)
description:
  - An action on the controller. It reads the role's variables, and on a Linux host it calls the module that acts.
  - This is a part of the role C(poolkeeper.htcondor.condor_configure). Its options and results can change in any
    release.
options:
  step:
    description: V(plan) makes every check and changes nothing. V(apply) makes them again, and then the change.
    type: str
    required: true
    choices: [plan, apply]
extends_documentation_fragment:
  - poolkeeper.htcondor._options.changes
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use the role, which calls this
  ansible.builtin.import_role:
    name: poolkeeper.htcondor.condor_configure
"""

RETURN = r"""
windows:
  description: Whether the host runs Windows. Such a host is not contacted; the role's own tasks for Windows do that.
  returned: success
  type: bool
wishes:
  description: The role's variables, checked, with the debug and preen knobs among the C(settings).
  returned: for a Windows host
  type: dict
group:
  description: For O(step=plan), the group with which the host is changed. Empty if there is nothing left to do.
  returned: success
  type: str
"""
