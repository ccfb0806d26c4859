---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_self_check
  short_description: Try the Windows cleaners on this host, for the playbook windows_self_check (internal)
  description:
    - Lays out junctions, links, ACLs, locks and odd names in a scratch folder, and removes them as the cleaner would.
    - It refuses to run in check mode. Its options and results may change in any release.
  options:
    scratch_dir:
      description: The folder in which it makes one of its own. By default the C(Temp) of the Windows folder.
      type: path
    make_account:
      description: Also make a local account with a profile and a process, let the cleaners clear those, and remove it.
      type: bool
      default: false
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Use the playbook in place of this module
    ansible.builtin.import_playbook: poolkeeper.htcondor.windows_self_check

RETURN: {}
