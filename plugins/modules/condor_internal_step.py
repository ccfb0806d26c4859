#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_internal_step
short_description: One task of the roles, on the controller (internal)
description:
  - This is internal. Use the roles, since its options and results can change in any release.
options:
  step:
    description: The step's name.
    type: str
    required: true
  arguments:
    description: What that step takes beside the role's variables.
    type: dict
    default: {}
extends_documentation_fragment:
  - poolkeeper.htcondor._options.changes
version_added: 0.2.0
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
  returned: by steps that run once for all hosts
  type: list
  elements: str
"""
