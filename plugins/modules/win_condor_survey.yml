---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_survey
  short_description: Look at one Windows host for the role condor_cleanup (internal)
  description:
    - Changes nothing. Its options and results may change in any release.
  options:
    kinds:
      description: The kinds to look for, each with all of its options.
      type: dict
      required: true
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._options.sweep
    - poolkeeper.htcondor._options.reads
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Use the role in place of this module
    ansible.builtin.import_role:
      name: poolkeeper.htcondor.condor_cleanup
      tasks_from: audit

RETURN: {}
