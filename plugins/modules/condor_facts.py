#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: condor_facts
short_description: Gather facts about a host's HTCondor
description:
  - Sets C(ansible_facts.condor). HTCondor's own programs read the configuration, and the daemons are asked directly.
  - It works with the daemons stopped, on a host without HTCondor, and as an entry of C(ansible_facts_modules).
  - What cannot be read is left out and named in RV(ansible_facts.condor.errors). The task does not fail for it.
  - Passwords, keys, tokens and claim ids are replaced by C((hidden)).
options:  # written by scripts/reference, from the options' definitions
  gather_subset:
    description: Any of V(directories), V(slots), V(tracking), V(debug) and V(knobs); on Linux also
      V(schedds), V(hooks), V(preen) and V(load), which Windows passes over; on Windows also V(profiles).
      Or V(all). With C(!) in front, one is left out. The version, roles and daemons are always
      gathered, and V(min) asks for those alone.
    type: list
    elements: str
    default:
      - all
  knobs:
    description: Knobs to report, each with the place that set it and whether the running daemons
      agree. Naming any adds the subset V(knobs).
    type: list
    elements: str
    default: []
  fact_path:
    description: Not used. A play that sets it passes it to every entry of C(ansible_facts_modules).
    type: path
extends_documentation_fragment:
  - poolkeeper.htcondor._options
  - poolkeeper.htcondor._options.reads
attributes:
  facts:
    description: Returns C(ansible_facts), which become the host's facts.
    support: full
notes:
  - Without root, it gives only what the files say.
seealso:
  - module: poolkeeper.htcondor.condor_config
version_added: 0.1.0
author: The poolkeeper.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Gather everything
  poolkeeper.htcondor.condor_facts:

- name: See whether an edit is in force
  poolkeeper.htcondor.condor_facts:
    gather_subset: min
    knobs: [START, KILLING_TIMEOUT]

- name: Show the execute points on which processes can escape
  ansible.builtin.debug:
    var: ansible_facts.condor.tracking
  when:
    - "'execute_point' in ansible_facts.condor.roles | default([])"
    - not ansible_facts.condor.tracking.in_force
"""

RETURN = r"""
# scripts/reference fills in what tests/shared_results.yml has
ansible_facts:
  description: The facts.
  returned: always
  type: dict
  contains:
    condor:
      description: A host without HTCondor has only C(installed) and C(errors).
      type: dict
      contains:
        installed:
          description: Whether HTCondor's programs were found.
          type: bool
        errors:
          description: By subset, or under C(configuration) or C(daemons), why it could not be
            read.
          type: dict
        version:
          description: The release, such as V(24.0.3).
          type: str
        machine:
          description: The host's name according to HTCondor.
          type: str
        roles:
          description: Any of V(central_manager), V(access_point) and V(execute_point).
          type: list
          elements: str
        collectors:
          description: The entries of C(COLLECTOR_HOST).
          type: list
          elements: str
        config_files:
          description: The configuration files, with the main one first.
          type: list
          elements: str
        daemons:
          description: By name, C(running) and C(pid) of each daemon that is configured or runs.
          type: dict
        schedds:
          description: Each with C(daemon), C(name), C(spool), C(queue_log) and C(running).
          type: list
          elements: dict
        directories:
          description: Each with C(knob), C(path), C(free_bytes), C(total_bytes), C(free_inodes)
            and C(error).
          type: list
          elements: dict
        slots:
          description: Each with C(name), C(type), C(state), C(activity), C(cpus), C(memory_mb),
            C(job) and C(user).
          type: list
          elements: dict
        tracking:
          description: The methods C(configured), those C(in_force), C(why_not) for the rest,
            and C(startd_runs).
          type: dict
        dedicated_accounts:
          description: C(declared_by) which knob, the C(accounts) by slot, and why they are C(unsafe),
            if they are.
          type: dict
        debug:
          description: By daemon, C(flags), C(log) and C(max_log).
          type: dict
        hooks:
          description:
            - Each job exit hook, with C(keyword), C(path), C(wrapped), C(chosen_by), C(timeout),
              C(killing_timeout), C(max_vacate_time), C(cut_short) and C(makes_jobs_rerun).
          type: list
          elements: dict
        preen:
          description: C(enabled), C(interval), C(arguments), C(removes), C(admin) and C(valid_spool_files).
          type: dict
        load:
          description: The C(system) load now, and the startd's C(total), C(condor) and C(non_condor)
            loads.
          type: dict
        knobs:
          description:
            - By name, C(value), C(raw), C(source), C(file), C(line) and C(agrees).
            - Under C(daemons), the same for each running daemon, with its C(running_value).
          type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._inspect import facts


def main() -> None:
    run_module(facts.OPTIONS, facts.gather)


if __name__ == "__main__":
    main()
