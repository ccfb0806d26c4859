---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_facts
  short_description: Gather facts about a Windows host's HTCondor
  description:
    - Sets C(ansible_facts.condor), with the keys that M(poolkeeper.htcondor.condor_facts) uses for the same things.
    - It works with the daemons stopped, and on a host without HTCondor.
    - What cannot be read is left out and named in RV(ansible_facts.condor.errors). The task does not fail for it.
    - A value with a password, key, token or claim id in it is replaced by C((hidden)).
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
  attributes:
    facts:
      description: Returns C(ansible_facts), which become the host's facts.
      support: full
  seealso:
    - module: poolkeeper.htcondor.win_condor_config
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._options.reads
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Gather facts
    poolkeeper.htcondor.win_condor_facts:
      knobs: [EXECUTE_LOGIN_IS_DEDICATED]

  - name: Show how many profile folders each account has
    ansible.builtin.debug:
      var: ansible_facts.condor.profiles.folders

RETURN:
  # scripts/reference fills in what tests/shared_results.yml has
  ansible_facts:
    description: The facts.
    returned: always
    type: dict
    contains:
      condor:
        description: A host without HTCondor has only C(installed), C(errors) and C(profiles).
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
            description: By name, C(running) and C(pid) of each daemon that is configured.
            type: dict
          directories:
            description: Each with C(knob), C(path), C(free_bytes), C(total_bytes) and C(error).
            type: list
            elements: dict
          slots:
            description: Each with C(name), C(type), C(state), C(activity), C(cpus), C(memory_mb),
              C(job) and C(user).
            type: list
            elements: dict
          dedicated_accounts:
            description: The knob that they are C(declared_by), and the C(accounts) by slot, HTCondor's
              own included.
            type: dict
          debug:
            description: By daemon, C(flags), C(log) and C(max_log).
            type: dict
          profiles:
            description: The C(root) of the profiles, and the number of C(folders) named after each
              slot account or C(TEMP).
            type: dict
          knobs:
            description: By name, C(value), C(source) and C(agrees).
            type: dict
