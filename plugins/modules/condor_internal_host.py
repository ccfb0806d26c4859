#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_internal_host
short_description: A Linux host's part in the roles (internal)
description:
  - This is internal. Use the roles, since its options and results can change in any release.
options:
  step:
    description: What the host is asked to do.
    type: str
    required: true
    choices: [survey, query_pool, triage, explain, ask_for_node, clear, vacate_for_node, configure]
  request:
    description: As JSON.
    type: str
    required: true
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
answer:
  description: As JSON.
  returned: for all steps but O(step=configure)
  type: str
"""

from ..module_utils import _answers
from ..module_utils._entry import run_module


def main() -> None:
    run_module(_answers.OPTIONS, _answers.answer, wants_psutil=True)


if __name__ == "__main__":
    main()
