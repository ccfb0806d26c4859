---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_profile
  short_description: Remove the profiles that HTCondor's slot accounts leave on Windows
  description:
    - Removes profile folders of HTCondor's accounts that no registry key names, keys that name no folder, C(.bak) keys
      and idle profiles. HTCondor may be running, stopped or uninstalled.
    - A C(TEMP) folder goes only if a key or its ACL proves it a slot's and nobody else's, or if it holds no file.
    - A profile that has both its key and its folder goes only while no starter runs.
    - No junction or link is entered, and no ACL or owner is changed. The key and the folder are looked at afterwards,
      whatever Windows returned.
  options:  # written by scripts/reference, from the options' definitions
    min_age:
      description: How long ago the profile must have last changed or been used. It needs a unit,
        as in V(30min), V(12h) or V(7d), unless it is V(0).
      type: str
      default: 1h
    budget_count:
      description: A host clears no Windows profiles if the number of leaked profiles is above this
        and O(budget_percent) is passed too.
      type: int
      default: 5000
    budget_percent:
      description: The budget for Windows profiles in percent of the host's jobs, leaked ones included.
        It holds nothing back unless O(budget_count) is passed too.
      type: float
      default: 50
    retry_delay:
      description: The time between the three attempts at a profile that is locked, or that Windows
        does not let go. A duration such as V(90s) or V(5m); a bare number is seconds.
      type: str
      default: 5s
    pile_warning:
      description: Advise if this many profile folders of one account, or of C(TEMP), are left. Windows
        numbers them with three digits.
      type: int
      default: 500
  seealso:
    - module: poolkeeper.htcondor.win_condor_orphan_procs
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._options.sweep
    - poolkeeper.htcondor._windows.changes
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: Remove leaked profiles
    poolkeeper.htcondor.win_condor_profile:

  - name: Remove those that are a day old, except for one that is being looked into
    poolkeeper.htcondor.win_condor_profile:
      min_age: 1d
      exclude:
        - path: C:\Users\condor-slot1.NODE7.012

RETURN:
  # scripts/reference fills in what tests/shared_results.yml has
  findings:
    description: Up to O(max_findings) findings. Plainly healthy things are counted, not listed.
      The collection's C(docs/findings.md) has every field, and C(docs/reference/codes.md) every
      reason code.
    returned: always
    type: list
    elements: dict
    contains:
      id:
        description: The same in each run while it is the same thing. O(only) takes these.
        type: str
      subject:
        description: The folder, or the key if it names none.
        type: str
      verdict:
        description: V(leak), V(kept), V(unknown) or V(advice).
        type: str
      evidence:
        description: The facts behind the verdict.
        type: str
      outcome:
        description: V(none), V(would_clear), V(cleared), V(held_back) or V(failed).
        type: str
      details:
        description: C(files), C(sid) and C(keys). For what could not be removed, C(win32_error),
          C(left) and C(holders).
        type: dict
  summary:
    description: Exact counts by verdict and outcome, with C(lost), C(regained) and C(findings_omitted).
    returned: always
    type: dict
  run_id:
    description: The id under which its actions are in the host's journal.
    returned: always
    type: str
