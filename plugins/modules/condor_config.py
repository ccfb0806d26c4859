#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_config
short_description: Keep one checked HTCondor configuration file in force
description:
  - Owns one file in C(LOCAL_CONFIG_DIR), which holds O(settings) and nothing else. No other file is touched.
  - A reconfig also activates other people's edits, so the whole pending configuration is checked before the file
    lands, for syntax, value types, ClassAd expressions and regular expressions, and for anything that overrides
    the file.
  - It then reconfigures, and sees that the same daemons are alive and hold the new values. If not, it puts the old
    file back and fails.
  - If HTCondor is stopped, the file is checked and written, and nothing is started.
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
  restart:
    description: What to do about a change that only a restart puts into force. V(never) fails and
      writes nothing. V(drain) lets the startd's jobs finish and starts no new ones, then writes
      the file and restarts HTCondor. It fails on a host whose schedd has running jobs. On Windows
      such a change is always refused while HTCondor runs, and written while it is stopped.
    type: str
    choices:
      - never
      - drain
    default: never
  drain_timeout:
    description: How long to wait for the running jobs. If they outlast it, nothing is written and
      the host fails. The startd comes back by itself once they have ended. A duration such as V(90s),
      V(5m) or V(12h); a bare number is seconds.
    type: str
    default: 1h
  trial_job:
    description: Whether to run one trivial job under the new configuration before the file lands,
      on a Linux host with a running startd. The change is refused if that job starts without it
      and not with it. The job runs as C(nobody) under a starter of its own, and takes no slot.
      None runs in check mode, or when the file is removed. Turn it off if a new job wrapper or
      prepare hook accepts only real jobs.
    type: bool
    default: true
  name:
    description: The file's name. HTCondor reads the files in byte order, and the last value wins.
      The file lies in the last folder of C(LOCAL_CONFIG_DIR) that exists. A file of that name that
      this collection did not write is never replaced. The role C(poolkeeper.htcondor.condor_configure)
      has a file of its own, C(99-poolkeeper.conf).
    type: str
    default: 98-poolkeeper-task.conf
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.changes
notes:
  - It needs root, in check mode too.
  - O(timeout) is also how long the daemons may take to show the new values.
  - Every user of the host can read the file, and so can whoever may query its daemons. Keep secrets out of it.
seealso:
  - module: poolkeeper.htcondor.condor_facts
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Give jobs more time to die, and log more
  poolkeeper.htcondor.condor_config:
    settings:
      KILLING_TIMEOUT: 120
      STARTD_DEBUG: $(STARTD_DEBUG) D_COMMAND

- name: Change the slots once the running jobs have finished
  poolkeeper.htcondor.condor_config:
    name: 90-slots.conf
    settings:
      NUM_CPUS: 48
    restart: drain
    drain_timeout: 12h

- name: Go back to the site's own values
  poolkeeper.htcondor.condor_config:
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
  description: V(none), V(write) if HTCondor is stopped, V(reconfig) or V(restart). In check mode,
    what would be done.
  returned: success
  type: str
restart_for:
  description: The knobs that need the restart.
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

from ..module_utils._configure import options, runs
from ..module_utils._entry import run_module


def main() -> None:
    run_module(options.CONFIG, runs.configure)


if __name__ == "__main__":
    main()
