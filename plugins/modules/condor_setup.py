#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_setup
short_description: Work out and enforce one host's configuration (internal)
description:
  - Adds the knobs that depend on the host to O(settings), and then does what M(poolkeeper.htcondor.condor_config) does.
  - This is a part of the role C(poolkeeper.htcondor.condor_configure), whose variables describe these options. Its
    options and results can change in any release.
options:
  settings:
    description: The knobs that are the same on every host.
    type: dict
    default: {}
  state:
    description: Whether the file is to be there.
    type: str
    choices: [present, absent]
    default: present
  name:
    description: The file's name.
    type: str
    default: 99-poolkeeper.conf
  restart:
    description: What to do about a change that needs a restart.
    type: str
    choices: [never, drain]
    default: never
  drain_timeout:
    description: How long to wait for the running jobs.
    type: str
    default: 1h
  trial_job:
    description: Whether to see first that a job can start under the new configuration.
    type: bool
    default: true
  tracking:
    description: The method of process tracking.
    type: str
    choices: [none, auto, cgroup, pid_namespace, gid, dedicated_accounts]
    default: none
  tracking_gids:
    description: The range for O(tracking=gid).
    type: str
    default: 90000-90999
  account_prefix:
    description: The start of the names of new slot accounts.
    type: str
    default: condor-
  allow_account_change:
    description: Consent to jobs no longer running as their owners.
    type: bool
    default: false
  execute_login_is_dedicated:
    description: The value of that knob.
    type: bool
  protect_quarantine:
    description: Whether to keep C(condor_preen) from the spool quarantine.
    type: bool
    default: true
  hook_timeout:
    description: How long each job exit hook may take.
    type: str
  hook_wrapper:
    description: Whether to wrap each job exit hook.
    type: bool
    default: false
extends_documentation_fragment:
  - poolkeeper.htcondor._options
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
tracking:
  description: The methods that are in force for a job that starts now.
  returned: on a host with a startd, outside check mode
  type: list
  elements: str
created:
  description: The accounts and wrappers that were made.
  returned: success
  type: list
  elements: str
removed:
  description: Those that were removed.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._configure import options, runs
from ..module_utils._entry import run_module


def main() -> None:
    run_module(options.SETUP, runs.set_up)


if __name__ == "__main__":
    main()
