"""Documentation that several modules share. Private to the collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:  # written by scripts/reference, from the options' definitions
  config_file:
    description: HTCondor's main configuration file, as C(CONDOR_CONFIG) would name it. By default
      HTCondor's programs find it, or a tarball install's running master shows it, and leaks are
      also sought in each other installation that root runs on a Linux host, such as HTCondor-CE.
      Set it to keep to one.
    type: path
  bin_dir:
    description: The folder of HTCondor's programs, which is searched first. Next comes the C(sbin)
      beside it on Linux, or the C(bin) of the registry's C(RELEASE_DIR) on Windows, and then E(PATH).
    type: path
  timeout:
    description: How long one of HTCondor's programs may take, and how long to wait for another
      run on the host. A duration such as V(90s) or V(5m), up to a day; a bare number is seconds.
    type: str
    default: 60s
requirements:
  - Python 3.9 or newer
  - HTCondor's own programs
"""

    SWEEP = r"""
options:  # written by scripts/reference, from the options' definitions
  confirm_delay:
    description: The time between the two looks that a leak must survive. It is spent only where
      there is a suspect. A duration such as V(90s) or V(5m); a bare number is seconds.
    type: str
    default: 30s
  deadline:
    description: How long one look at one kind of leak may take on a host, and how long clearing
      that kind may take. A duration such as V(90s) or V(5m), up to a day; a bare number is seconds.
    type: str
    default: 15m
  exclude:
    description: Leaks to leave alone. They are reported as V(kept). A rule applies if all of its
      shell patterns match.
    type: list
    elements: dict
    default: []
    suboptions:
      owner:
        description: Matches the user, with or without the domain.
        type: str
      slot:
        description: Matches the slot, as V(slot1_2) or V(slot1_2@host). An orphan has a slot only
          if its cgroup, account or environment names one.
        type: str
      command:
        description: Matches the whole command line, the program or its base name, of any process
          of the slot or family.
        type: str
      path:
        description: Matches a sandbox or spool path. It protects what lies below it, and a leftover
          that contains it.
        type: str
      reason:
        description: Why. It is shown with each finding that the rule protects.
        type: str
      until:
        description: The last day on which the rule applies, by the host's clock, with the year
          first as in V(2027-01-31).
        type: str
  only:
    description: Ids of findings. Other leaks are reported as V(held_back). An empty list clears
      nothing.
    type: list
    elements: str
  only_owners:
    description: Clear only the leaks of these users, as V(alice), V(alice@example.org) or shell
      patterns. Leaks that do not match, or of which it cannot be told, are V(held_back). An empty
      value is refused.
    type: list
    elements: str
  only_groups:
    description: Clear only the leaks of these accounting groups and their subgroups, as names or
      shell patterns. Leaks that do not match, or of which it cannot be told, are V(held_back).
      An empty value is refused.
    type: list
    elements: str
  only_jobs:
    description: Clear only the leaks of these jobs, as a list or with commas. A job is V(12.0),
      a whole cluster V(12), and either may name its schedd, as in V(ap1.example.org#12.0). It must
      if several have leaks of such a job. Leaks that do not match, or of which it cannot be told,
      are V(held_back). An empty value is refused.
    type: raw
  only_slots:
    description: Clear only the leaks of these slots, as V(slot1_2@host) or shell patterns. V(slot1_2)
      is that slot of every host. Leaks that do not match, or of which it cannot be told, are V(held_back).
      An empty value is refused.
    type: list
    elements: str
  run:
    description: What the host's journal says of the run that this task is part of.
    type: dict
    suboptions:
      id:
        description: By default a new one for each task and host.
        type: str
      operator:
        description: Who started it. By default the account that logged in to the host.
        type: str
      awx_job:
        description: The id of its AWX job.
        type: str
      plan:
        description: What approved it.
        type: str
  ignore_budgets:
    description: Clear leaks however many there are, and also claims that predate their schedd's
      queue.
    type: bool
    default: false
  max_findings:
    description: The most findings of one kind to list for one host, and lines to show in its diff.
      Totals and plans stay whole, and all leaks are still cleared.
    type: int
    default: 200
"""

    CHANGES = r"""
options: {}
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Lists each item that it changes, or would change.
    support: full
  platform:
    description: The hosts that it runs on.
    support: N/A
    platforms: linux
"""

    READS = r"""
options: {}
attributes:
  check_mode:
    description: Changes nothing on the host, in check mode or otherwise.
    support: full
  diff_mode:
    description: Has no changes to show.
    support: N/A
"""
