#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_pool_check
short_description: Ask each schedd and the collector once for many hosts (internal)
description:
  - Settles the hosts whose claims are all backed. The others must look for themselves.
  - This is a part of the role C(poolkeeper.htcondor.condor_cleanup). Its options and results can change in any release.
options:
  questions:
    description: As JSON, by kind and host, the questions that M(poolkeeper.htcondor.condor_survey) returned.
    type: str
    required: true
  max_findings:
    description: The most findings of one kind to return for one host.
    type: int
    default: 200
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.reads
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Use the role, which calls this
  ansible.builtin.import_role:
    name: poolkeeper.htcondor.condor_cleanup
"""

RETURN = r"""
census:
  description: The pool's machines, their jobs, and the ghosts on nodes that asked no question.
  returned: success
  type: dict
answers:
  description: By host and kind, the findings and summary, or null where the host must look for itself.
  returned: success
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._kinds import pool_steps


def main() -> None:
    run_module(pool_steps.SETTLE_OPTIONS, pool_steps.settle)


if __name__ == "__main__":
    main()
