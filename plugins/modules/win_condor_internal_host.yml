---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_internal_host
  short_description: A Windows host's part in the roles and in win_condor_config (internal)
  description:
    - This is internal, and makes none of the controller's checks. Its options and results can change in any release.
  options:
    step:
      description:
        - V(survey) looks for leaks. V(clear) looks once more, and clears.
        - V(configure) reads or writes the configuration file, runs HTCondor's programs, or restarts its service.
      type: str
      required: true
      choices: [survey, clear, configure]
    kinds:
      description: The kinds to look for, each with all of its options.
      type: dict
    clear:
      description: Those of them to clear.
      type: list
      elements: str
    seen_before:
      description: The ids of the survey's suspects, with spaces between them.
      type: str
    request:
      description: What V(configure) is to do.
      type: dict
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._options.sweep
    - poolkeeper.htcondor._windows.changes
  version_added: 0.2.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Use the role, which calls this
    ansible.builtin.import_role:
      name: poolkeeper.htcondor.condor_cleanup

RETURN: {}
