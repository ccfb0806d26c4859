#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Only the documentation: the action of the same name does the work.
from __future__ import annotations

DOCUMENTATION = r"""
module: win_condor_config
short_description: Keep one checked HTCondor configuration file in force on Windows
description:
  - Owns one file in C(LOCAL_CONFIG_DIR), which holds O(settings) and nothing else. It makes that folder if it is
    missing. No other file is touched.
  - A reconfig also activates other people's edits, so the whole pending configuration is checked before the file
    lands, by the rules of M(poolkeeper.htcondor.condor_config).
  - It then reconfigures, and sees that the same daemons are alive and hold the new values. If not, it puts the old
    file back and fails.
  - A change that needs a restart is refused while HTCondor runs. If it is stopped, the file is checked and written,
    and nothing is started.
options:  # written by scripts/reference, from the options' definitions
  settings:
    description: Knobs and their values, in the order in which they are written. With none, there
      is no file. A value is one line of text, a number, a boolean, or a list, which is joined with
      commas. V(null) is empty. Write C($(NAME)) in a value to add to the site's own.
    type: dict
    default: {}
  state:
    description: V(absent) removes the file, with the same checks, so that the site's own values
      apply again.
    type: str
    choices:
      - present
      - absent
    default: present
  name:
    description: The file's name. HTCondor reads the files in byte order, and the last value wins.
      The file lies in the last folder of C(LOCAL_CONFIG_DIR) that exists. A file of that name that
      this collection did not write is never replaced. The role C(poolkeeper.htcondor.condor_configure)
      has a file of its own, C(99-poolkeeper.conf).
    type: str
    default: 98-poolkeeper-task.conf
extends_documentation_fragment:
  - poolkeeper.htcondor._windows
  - poolkeeper.htcondor._windows.changes
notes:
  - O(timeout) is also how long the daemons may take to show the new values.
seealso:
  - module: poolkeeper.htcondor.win_condor_facts
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Have starters log why a profile was not deleted
  poolkeeper.htcondor.win_condor_config:
    settings:
      STARTER_DEBUG: $(STARTER_DEBUG) D_FULLDEBUG

- name: Go back to the site's own values
  poolkeeper.htcondor.win_condor_config:
    state: absent
"""

RETURN = r"""
# scripts/reference fills in what tests/shared_results.yml has
path:
  description: The file.
  returned: success
  type: str
settings:
  description: The knobs in it, by their names in capitals.
  returned: success
  type: dict
action:
  description: V(none), V(write) if HTCondor is stopped, or V(reconfig). In check mode, what would
    be done.
  returned: success
  type: str
restart_for:
  description: The knobs that need a restart.
  returned: success, and when a restart is refused
  type: list
  elements: str
differs_in:
  description: The knobs that the file, or a running daemon, did not have as they are wanted.
  returned: success
  type: list
  elements: str
daemons:
  description: The daemons in C(DAEMON_LIST).
  returned: success
  type: list
  elements: str
"""
