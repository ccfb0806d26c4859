#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_sweep
short_description: Clear several kinds of leak on one host, in order (internal)
description:
  - Looks again, and clears the leaks that an earlier look on this host had shown too.
  - This is a part of the role C(poolkeeper.htcondor.condor_cleanup). Its options and results can change in any release.
options:
  kinds:
    description: The kinds of leak to look for, each with the options of its own module.
    type: dict
    required: true
  clear:
    description: Those of the kinds that may be cleared.
    type: list
    elements: str
    required: true
  seen_before:
    description: The ids of the earlier look's suspects, with spaces between them.
    type: str
    required: true
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.sweep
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
kinds:
  description: By kind, its findings, its summary, the ids of all its suspects, and how many leaks are due.
  returned: success
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._kinds import pool_steps


def main() -> None:
    run_module(pool_steps.CLEAR_OPTIONS, pool_steps.clear, wants_psutil=True)


if __name__ == "__main__":
    main()
