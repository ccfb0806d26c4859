#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_survey
short_description: Look for several kinds of leak on one host (internal)
description:
  - Says what HTCondor the host runs, and finds its leaks without changing anything.
  - This is a part of the role C(poolkeeper.htcondor.condor_cleanup). Its options and results can change in any release.
options:
  kinds:
    description: The kinds of leak to look for, each with the options of its own module.
    type: dict
    required: true
  ask_pool:
    description: Return questions for kinds that need other hosts' daemons, in place of asking those daemons.
    type: bool
    default: false
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.sweep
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
htcondor:
  description: Its version, machine name, daemons and pool. Null on a host without HTCondor.
  returned: success
  type: dict
collectors:
  description: For each entry of C(COLLECTOR_HOST) that answers, what that collector calls itself.
  returned: on a host with HTCondor
  type: dict
may_ask:
  description: Whether this host can ask the pool's daemons for all.
  returned: on a host with HTCondor
  type: bool
has_psutil:
  description: Whether any Python on the host has psutil.
  returned: on a host with HTCondor
  type: bool
switched_off:
  description: The note in the marker file that switches cleaning off, or null.
  returned: on a host with HTCondor
  type: str
questions:
  description: By kind, what to pass to M(poolkeeper.htcondor.condor_pool_check).
  returned: success
  type: dict
kinds:
  description: By kind, its findings, its summary, the ids of all its suspects, and how many leaks are due.
  returned: success
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._kinds import pool_steps


def main() -> None:
    run_module(pool_steps.SURVEY_OPTIONS, pool_steps.survey, wants_psutil=True)


if __name__ == "__main__":
    main()
