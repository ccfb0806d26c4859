---
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
DOCUMENTATION:
  module: win_condor_orphan_procs
  short_description: End processes that outlived their HTCondor job on Windows
  description:
    - Ends the processes of a dedicated slot account that no live starter uses. A lost parent proves nothing.
    - An account is dedicated if HTCondor made it, or if it is a local account that just one slot has, that the
      configuration calls dedicated, and jobs cannot run as their owner.
    - The owner, the logon session and the start time are checked on the very handle that ends a process.
  options:  # written by scripts/reference, from the options' definitions
    min_age:
      description: How long ago the job's oldest process must have started. It needs a unit, as in
        V(30min), V(12h) or V(7d), unless it is V(0).
      type: str
      default: 10m
    budget_count:
      description: A host clears no orphan processes on Windows if the number of accounts with orphan
        processes is above this and O(budget_percent) is passed too.
      type: int
      default: 25
    budget_percent:
      description: The budget for orphan processes on Windows in percent of the host's jobs, leaked
        ones included. It holds nothing back unless O(budget_count) is passed too.
      type: float
      default: 50
  seealso:
    - module: poolkeeper.htcondor.win_condor_profile
  extends_documentation_fragment:
    - poolkeeper.htcondor._windows
    - poolkeeper.htcondor._options.sweep
    - poolkeeper.htcondor._windows.changes
  version_added: 0.1.0
  author: The poolkeeper.htcondor maintainers (!UNKNOWN)

EXAMPLES: |
  - name: End lost processes
    poolkeeper.htcondor.win_condor_orphan_procs:

  - name: Spare a server that jobs share
    poolkeeper.htcondor.win_condor_orphan_procs:
      exclude:
        - command: mspdbsrv.exe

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
        description: The pid of the account's oldest process, as V(pid 4712).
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
        description: C(pids), C(processes), C(command), C(slot) and C(sid).
        type: dict
  summary:
    description: Exact counts by verdict and outcome, with C(lost), C(regained) and C(findings_omitted).
    returned: always
    type: dict
  run_id:
    description: The id under which its actions are in the host's journal.
    returned: always
    type: str
