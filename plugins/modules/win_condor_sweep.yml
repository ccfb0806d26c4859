---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_sweep
  short_description: Clear one Windows host for the role condor_cleanup (internal)
  description:
    - Looks once more, then clears. Its options and results may change in any release.
  options:
    kinds:
      description: The kinds to look for, each with all of its options.
      type: dict
      required: true
    clear:
      description: Those of them to clear.
      type: list
      elements: str
      required: true
    seen_before:
      description: The ids of the survey's suspects, with spaces between them.
      type: str
      required: true
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._options.sweep
    - poolkeeper.htcondor._windows.changes
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Use the role in place of this module
    ansible.builtin.import_role:
      name: poolkeeper.htcondor.condor_cleanup

RETURN: {}
