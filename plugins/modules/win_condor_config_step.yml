---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_config_step
  short_description: One step of win_condor_config on its host (internal)
  description:
    - It makes none of that action's checks. Its options and results may change in any release.
  options:
    step:
      description: Read the configuration as it would be, evaluate expressions, or write the file and activate it.
      type: str
      required: true
      choices: [try, evaluate, land]
    name:
      description: The file's name.
      type: str
    text:
      description: The file's text. Empty for no file.
      type: str
    knobs:
      description: The knobs to ask the daemons about.
      type: list
      elements: str
    fingerprint:
      description: What V(try) returned for the files that were checked.
      type: str
    journal:
      description: Further fields for the journal.
      type: dict
    arguments:
      description: For C(condor_config_val).
      type: list
      elements: str
    environment:
      description: For C(condor_config_val).
      type: dict
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._windows.changes
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Use the action in place of this module
    poolkeeper.htcondor.win_condor_config:
      settings:
        KILLING_TIMEOUT: 120

RETURN: {}
