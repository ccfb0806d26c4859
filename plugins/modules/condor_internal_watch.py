#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_internal_watch
short_description: A Linux host's part in the role condor_watch (internal)
description:
  - This is internal. Use the role, since its options and results can change in any release.
options:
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
    name: poolkeeper.htcondor.condor_watch
"""

RETURN = r"""
changes:
  description: The files and units that were changed.
  returned: on a host with HTCondor
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._watch import install


def main() -> None:
    run_module(install.OPTIONS, install.watch, wants_psutil=True)


if __name__ == "__main__":
    main()
