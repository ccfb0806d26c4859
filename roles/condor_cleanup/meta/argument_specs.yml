---
# Written by scripts/reference, from the options' definitions.
# Lists, numbers and flags are `raw`: the role reads them itself, so that `-e` and surveys work.
argument_specs:
  main:
    short_description: Find, clear and report what an HTCondor pool leaks
    description:
      - Needs the linear strategy, and root on the hosts.
      - It delivers its report as the variables of the role C(condor_report) say.
      - In check mode it says what it would clear.
      - An unknown, null or empty variable that starts with C(condor_cleanup_) stops it; see C(docs/safety.md).
    options: &id001
      condor_cleanup_kinds:
        description: Kinds to look for. By default all. Any of V(ghost_slot), V(stranded_starter),
          V(orphan_proc), V(job_leftover), V(execute_dir), V(stuck_node), V(dead_node), V(spool),
          V(removed_job), V(phantom_job), V(unfetched_output), V(checkpoint_cleanup), V(win_orphan_proc),
          V(win_profile), V(black_hole), V(broken_slot), V(idle_claim), V(closed_node), V(disk_space),
          V(tracking), V(exit_hook), V(false_suspension), V(log_fault).
        type: raw
      condor_cleanup_clear:
        description: Kinds that may be cleared. V(none), an empty list and an empty string clear
          nothing. V(job_leftover) also ends the orphans that hold one. Any of V(ghost_slot),
          V(stranded_starter), V(orphan_proc), V(job_leftover), V(execute_dir), V(stuck_node),
          V(dead_node), V(spool), V(removed_job), V(win_orphan_proc), V(win_profile).
        type: raw
        default:
          - ghost_slot
          - orphan_proc
          - execute_dir
          - spool
      condor_cleanup_fail_on:
        description: Verdicts that fail the play. A leak counts while it is not cleared, and a
          host that was not checked counts as unknown. A failed action always fails the play.
          Where hosts differ, the strictest wins. Any of V(leak), V(advice), V(unknown), V(kept).
        type: raw
      condor_cleanup_exclude_owners:
        description: Shell patterns for owners to leave alone for good. Matches the user, with
          or without the domain. Spaces also separate patterns, and the whole text is protected
          too.
        type: raw
      condor_cleanup_exclude_slots:
        description: Shell patterns for slots to leave alone for good. Matches the slot, as V(slot1_2)
          or V(slot1_2@host). An orphan has a slot only if its cgroup, account or environment
          names one. Spaces also separate patterns, and the whole text is protected too.
        type: raw
      condor_cleanup_exclude_commands:
        description: Shell patterns for commands to leave alone for good. Matches the whole command
          line, the program or its base name, of any process of the slot or family.
        type: raw
      condor_cleanup_exclude_paths:
        description: Shell patterns for paths to leave alone for good. Matches a sandbox or spool
          path. It protects what lies below it, and a leftover that contains it. Spaces also separate
          patterns, and the whole text is protected too.
        type: raw
      condor_cleanup_exemptions:
        description: Exclusions that end, as a list of rules or as JSON. A rule has at least one
          of the shell patterns C(owner), C(slot), C(command) and C(path), which must all match.
          It needs a C(reason), which is shown with each finding that it spares, and C(until),
          its last day by each host's clock, with the year first. The report flags rules that
          have ended or match nothing.
        type: raw
      condor_cleanup_plan:
        description: The path of a C(plan.json) on the controller, the same for all hosts. At
          most what it lists is cleared, and the budgets are lifted for that. An empty value is
          refused, in AWX too.
        type: str
      condor_cleanup_plan_from_artifacts:
        description: Take the plan from the artifacts of earlier jobs of an AWX workflow, in place
          of O(condor_cleanup_plan).
        type: raw
        default: false
      condor_cleanup_plan_lifts_budgets:
        description: Set it to false where no person has read the plan, as after a scheduled C(triage).
          The plan then only limits what is cleared.
        type: raw
        default: true
      condor_cleanup_plan_lifetime:
        description: How long the plan that an audit writes stays valid. It needs a unit, as in
          V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 24h
      condor_cleanup_host_deadline:
        description: A hard limit for one host in one step, whatever signs of life it gives. By
          default there is none. A duration such as V(90s) or V(5m), up to a day; a bare number
          is seconds.
        type: str
      condor_report_dir:
        description: The controller's folder for the report and the plan. It is written in check
          mode too.
        type: str
        default: condor-report
      condor_report_previous:
        description: The report to compare with. By default the C(report.json) that is already
          in O(condor_report_dir).
        type: str
      condor_report_keep:
        description: How long dated reports stay in the folder C(history) in O(condor_report_dir),
          and over how long core-hours are added up. A shorter time removes reports from its second
          run on. V(0) adds none, and removes none. It needs a unit, as in V(12h) or V(7d), unless
          it is V(0). Minutes are V(min), not V(m).
        type: str
        default: 30d
      condor_cleanup_min_age:
        description: The minimum age of each kind whose own is not set. It needs a unit, as in
          V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
      condor_config_file:
        description: HTCondor's main configuration file, as C(CONDOR_CONFIG) would name it. By
          default HTCondor's programs find it, or a tarball install's running master shows it,
          and leaks are also sought in each other installation that root runs on a Linux host,
          such as HTCondor-CE. Set it to keep to one.
        type: str
      condor_bin_dir:
        description: The folder of HTCondor's programs, which is searched first. Next comes the
          C(sbin) beside it on Linux, or the C(bin) of the registry's C(RELEASE_DIR) on Windows,
          and then E(PATH).
        type: str
      condor_cleanup_timeout:
        description: How long one of HTCondor's programs may take, and how long to wait for another
          run on the host. A duration such as V(90s) or V(5m), up to a day; a bare number is seconds.
        type: str
        default: 60s
      condor_cleanup_confirm_delay:
        description: The time between the two looks that a leak must survive. It is spent only
          where there is a suspect. A duration such as V(90s) or V(5m); a bare number is seconds.
        type: str
        default: 30s
      condor_cleanup_deadline:
        description: How long one look at one kind of leak may take on a host, and how long clearing
          that kind may take. A duration such as V(90s) or V(5m), up to a day; a bare number is
          seconds.
        type: str
        default: 15m
      condor_cleanup_only_owners:
        description: Clear only the leaks of these users, as V(alice), V(alice@example.org) or
          shell patterns. Leaks that do not match, or of which it cannot be told, are V(held_back).
          An empty value is refused.
        type: raw
      condor_cleanup_only_groups:
        description: Clear only the leaks of these accounting groups and their subgroups, as names
          or shell patterns. Leaks that do not match, or of which it cannot be told, are V(held_back).
          An empty value is refused.
        type: raw
      condor_cleanup_only_jobs:
        description: Clear only the leaks of these jobs, as a list or with commas. A job is V(12.0),
          a whole cluster V(12), and either may name its schedd, as in V(ap1.example.org#12.0).
          It must if several have leaks of such a job. Leaks that do not match, or of which it
          cannot be told, are V(held_back). An empty value is refused.
        type: raw
      condor_cleanup_only_slots:
        description: Clear only the leaks of these slots, as V(slot1_2@host) or shell patterns.
          V(slot1_2) is that slot of every host. Leaks that do not match, or of which it cannot
          be told, are V(held_back). An empty value is refused.
        type: raw
      condor_cleanup_ignore_budgets:
        description: Lifts every budget, of hosts and of the pool, and lets through claims that
          predate their schedd's queue. Set for some hosts only, it lifts their own budgets and
          leaves the pool's in force.
        type: raw
        default: false
      condor_cleanup_max_findings:
        description: The most findings of one kind to list for one host, and lines to show in
          its diff. Totals and plans stay whole, and all leaks are still cleared.
        type: raw
        default: 200
      condor_host_patience:
        description: How long a host may give no sign of life before it is given up. It is asked
          for one after each tenth of this time, and a module that has not been asked for seven
          tenths of it stops. Where a second login is impossible, set it to one and a half times
          the longest task. A duration such as V(90s) or V(5m), up to a day; a bare number is
          seconds.
        type: str
        default: 5m
      condor_cleanup_ghost_slot_min_age:
        description: How long the job must have been on its slot. For a stale ad, how long ago
          the startd wrote it. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is
          V(0).
        type: str
        default: 10m
      condor_cleanup_ghost_slot_budget_count:
        description: A host clears no ghost slots if the number of jobs that left one is above
          this and O(condor_cleanup_ghost_slot_budget_percent) is passed too.
        type: raw
        default: 10
      condor_cleanup_ghost_slot_budget_percent:
        description: The budget for ghost slots in percent of the host's jobs, leaked ones included.
          It holds nothing back unless O(condor_cleanup_ghost_slot_budget_count) is passed too.
        type: raw
        default: 50
      condor_cleanup_ghost_slot_pool_budget_count:
        description: No host of a pool clears ghost slots if the number of jobs that left one
          is above this and O(condor_cleanup_ghost_slot_pool_budget_percent) is passed too. Where
          hosts differ, the strictest wins.
        type: raw
        default: 50
      condor_cleanup_ghost_slot_pool_budget_percent:
        description: The budget for ghost slots in percent of the pool's jobs, leaked ones included.
          It holds nothing back unless O(condor_cleanup_ghost_slot_pool_budget_count) is passed
          too.
        type: raw
        default: 10
      condor_cleanup_stranded_starter_min_age:
        description: How long a stranded starter must have been running. It needs a unit, as in
          V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 10m
      condor_cleanup_stranded_starter_budget_count:
        description: A host clears no stranded starters if the number of stranded starters is
          above this and O(condor_cleanup_stranded_starter_budget_percent) is passed too.
        type: raw
        default: 256
      condor_cleanup_stranded_starter_budget_percent:
        description: The budget for stranded starters in percent of the host's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_stranded_starter_budget_count)
          is passed too.
        type: raw
        default: 50
      condor_cleanup_stranded_starter_grace:
        description: The time between SIGTERM and SIGKILL for a stranded starter's job. A duration
          such as V(90s) or V(5m); a bare number is seconds.
        type: str
        default: 10s
      condor_cleanup_stranded_starter_pool_budget_count:
        description: No host of a pool clears stranded starters if the number of stranded starters
          is above this and O(condor_cleanup_stranded_starter_pool_budget_percent) is passed too.
          Where hosts differ, the strictest wins.
        type: raw
        default: 500
      condor_cleanup_stranded_starter_pool_budget_percent:
        description: The budget for stranded starters in percent of the pool's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_stranded_starter_pool_budget_count)
          is passed too.
        type: raw
        default: 10
      condor_cleanup_orphan_proc_min_age:
        description: How long ago the job must have ended. If the kernel does not tell, the age
          of its oldest process. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is
          V(0).
        type: str
        default: 10m
      condor_cleanup_orphan_proc_budget_count:
        description: A host clears no orphan processes if the number of jobs that left one is
          above this and O(condor_cleanup_orphan_proc_budget_percent) is passed too.
        type: raw
        default: 25
      condor_cleanup_orphan_proc_budget_percent:
        description: The budget for orphan processes in percent of the host's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_orphan_proc_budget_count) is
          passed too.
        type: raw
        default: 50
      condor_cleanup_orphan_proc_grace:
        description: The time between SIGTERM and SIGKILL. A duration such as V(90s) or V(5m);
          a bare number is seconds.
        type: str
        default: 10s
      condor_cleanup_orphan_proc_pool_budget_count:
        description: No host of a pool clears orphan processes if the number of jobs that left
          one is above this and O(condor_cleanup_orphan_proc_pool_budget_percent) is passed too.
          Where hosts differ, the strictest wins.
        type: raw
        default: 200
      condor_cleanup_orphan_proc_pool_budget_percent:
        description: The budget for orphan processes in percent of the pool's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_orphan_proc_pool_budget_count)
          is passed too.
        type: raw
        default: 25
      condor_cleanup_job_leftover_min_age:
        description: How long ago a cgroup, container or volume must have been made. It needs
          a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 10m
      condor_cleanup_job_leftover_budget_count:
        description: A host clears no job leftovers if the number of slots with a leftover is
          above this and O(condor_cleanup_job_leftover_budget_percent) is passed too.
        type: raw
        default: 100
      condor_cleanup_job_leftover_budget_percent:
        description: The budget for job leftovers in percent of the host's jobs, leaked ones included.
          It holds nothing back unless O(condor_cleanup_job_leftover_budget_count) is passed too.
        type: raw
        default: 50
      condor_cleanup_job_leftover_pool_budget_count:
        description: No host of a pool clears job leftovers if the number of slots with a leftover
          is above this and O(condor_cleanup_job_leftover_pool_budget_percent) is passed too.
          Where hosts differ, the strictest wins.
        type: raw
        default: 1000
      condor_cleanup_job_leftover_pool_budget_percent:
        description: The budget for job leftovers in percent of the pool's jobs, leaked ones included.
          It holds nothing back unless O(condor_cleanup_job_leftover_pool_budget_count) is passed
          too.
        type: raw
        default: 25
      condor_cleanup_execute_dir_min_age:
        description: How long ago a leftover sandbox must have last changed. It needs a unit,
          as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 1h
      condor_cleanup_execute_dir_budget_count:
        description: A host clears no execute directories if the number of leftover sandboxes
          is above this and O(condor_cleanup_execute_dir_budget_percent) is passed too.
        type: raw
        default: 100
      condor_cleanup_execute_dir_budget_percent:
        description: The budget for execute directories in percent of the host's sandboxes, leaked
          ones included. It holds nothing back unless O(condor_cleanup_execute_dir_budget_count)
          is passed too.
        type: raw
        default: 50
      condor_cleanup_execute_dir_roots_are_private:
        description: Vouches that only this host's starters use its execute roots. Without it,
          a root on a network file system is V(unknown).
        type: raw
        default: false
      condor_cleanup_execute_dir_pool_budget_count:
        description: No host of a pool clears execute directories if the number of leftover sandboxes
          is above this and O(condor_cleanup_execute_dir_pool_budget_percent) is passed too. Where
          hosts differ, the strictest wins.
        type: raw
        default: 1000
      condor_cleanup_execute_dir_pool_budget_percent:
        description: The budget for execute directories in percent of the pool's jobs, leaked
          ones included. It holds nothing back unless O(condor_cleanup_execute_dir_pool_budget_count)
          is passed too.
        type: raw
        default: 25
      condor_cleanup_stuck_node_pool_budget_count:
        description: No host of a pool clears stuck nodes if the number of nodes to drain, with
          those that earlier runs drained, is above this and O(condor_cleanup_stuck_node_pool_budget_percent)
          is passed too. Where hosts differ, the strictest wins.
        type: raw
        default: 5
      condor_cleanup_stuck_node_pool_budget_percent:
        description: The budget for stuck nodes in percent of the pool's nodes, leaked ones included.
          It holds nothing back unless O(condor_cleanup_stuck_node_pool_budget_count) is passed
          too.
        type: raw
        default: 2
      condor_cleanup_dead_node_min_age:
        description: How long the collector must not have heard from a node. It needs a unit,
          as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 20m
      condor_cleanup_dead_node_budget_count:
        description: No host of a pool clears ads of dead nodes if the number of dead nodes is
          above this and O(condor_cleanup_dead_node_budget_percent) is passed too. Where hosts
          differ, the strictest wins.
        type: raw
        default: 10
      condor_cleanup_dead_node_budget_percent:
        description: The budget for ads of dead nodes in percent of the pool's nodes, leaked ones
          included. It holds nothing back unless O(condor_cleanup_dead_node_budget_count) is passed
          too.
        type: raw
        default: 10
      condor_cleanup_spool_min_age:
        description: How long ago a spool leftover must have last changed, by its ctime. It needs
          a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 1d
      condor_cleanup_spool_budget_count:
        description: A host clears no spool leftovers if the number of jobs that left one is above
          this and O(condor_cleanup_spool_budget_percent) is passed too.
        type: raw
        default: 1000
      condor_cleanup_spool_budget_percent:
        description: The budget for spool leftovers in percent of the schedd's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_spool_budget_count) is passed
          too.
        type: raw
        default: 50
      condor_cleanup_quarantine:
        description: How long spool leftovers stay restorable. What has been in quarantine for
          longer is purged. A full disk cuts this short for as many of the oldest as it takes.
          V(0) deletes at once, and also purges all that earlier runs quarantined. It needs a
          unit, as in V(12h) or V(7d), unless it is V(0). Minutes are V(min), not V(m).
        type: str
        default: 7d
      condor_cleanup_spool_alternate_roots:
        description: Further roots that C(ALTERNATE_JOB_SPOOL) sends sandboxes to. It is an expression,
          so they cannot be listed from the configuration.
        type: raw
      condor_cleanup_spool_roots_are_private:
        description: Vouches that only this host's schedds write to its spool roots. Without it,
          a root on a network file system that does not hold the queue is V(unknown), and so is
          an alternate root that no schedd is configured to use.
        type: raw
        default: false
      condor_cleanup_spool_earlier_queue:
        description: Also clear files that are older than the schedd's queue, or whose ids it
          has not issued yet. They belong to a lost queue. Set this only when that queue will
          not be restored.
        type: raw
        default: false
      condor_cleanup_spool_pool_budget_count:
        description: No host of a pool clears spool leftovers if the number of jobs that left
          one is above this and O(condor_cleanup_spool_pool_budget_percent) is passed too. Where
          hosts differ, the strictest wins.
        type: raw
        default: 5000
      condor_cleanup_spool_pool_budget_percent:
        description: The budget for spool leftovers in percent of the pool's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_spool_pool_budget_count) is
          passed too.
        type: raw
        default: 25
      condor_cleanup_removed_job_min_age:
        description: How long ago a job that is still queued must have been removed. It needs
          a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 1d
      condor_cleanup_removed_job_budget_count:
        description: A host clears no removed jobs if the number of removed jobs stuck in the
          queue is above this and O(condor_cleanup_removed_job_budget_percent) is passed too.
        type: raw
        default: 1000
      condor_cleanup_removed_job_budget_percent:
        description: The budget for removed jobs in percent of the schedd's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_removed_job_budget_count) is
          passed too.
        type: raw
        default: 25
      condor_cleanup_removed_job_pool_budget_count:
        description: No host of a pool clears removed jobs if the number of removed jobs stuck
          in the queue is above this and O(condor_cleanup_removed_job_pool_budget_percent) is
          passed too. Where hosts differ, the strictest wins.
        type: raw
        default: 5000
      condor_cleanup_removed_job_pool_budget_percent:
        description: The budget for removed jobs in percent of the pool's jobs, leaked ones included.
          It holds nothing back unless O(condor_cleanup_removed_job_pool_budget_count) is passed
          too.
        type: raw
        default: 25
      condor_cleanup_unfetched_output_min_age:
        description: How long a completed or held job with spooled files must have waited to be
          reported. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 7d
      condor_cleanup_checkpoint_cleanup_min_age:
        description: How long the clean-up of a job's checkpoints must have stood still to be
          reported. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 2d
      condor_cleanup_win_orphan_proc_min_age:
        description: How long ago the job's oldest process must have started. It needs a unit,
          as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 10m
      condor_cleanup_win_orphan_proc_budget_count:
        description: A host clears no orphan processes on Windows if the number of accounts with
          orphan processes is above this and O(condor_cleanup_win_orphan_proc_budget_percent)
          is passed too.
        type: raw
        default: 25
      condor_cleanup_win_orphan_proc_budget_percent:
        description: The budget for orphan processes on Windows in percent of the host's jobs,
          leaked ones included. It holds nothing back unless O(condor_cleanup_win_orphan_proc_budget_count)
          is passed too.
        type: raw
        default: 50
      condor_cleanup_win_orphan_proc_pool_budget_count:
        description: No host of a pool clears orphan processes on Windows if the number of accounts
          with orphan processes is above this and O(condor_cleanup_win_orphan_proc_pool_budget_percent)
          is passed too. Where hosts differ, the strictest wins.
        type: raw
        default: 200
      condor_cleanup_win_orphan_proc_pool_budget_percent:
        description: The budget for orphan processes on Windows in percent of the pool's jobs,
          leaked ones included. It holds nothing back unless O(condor_cleanup_win_orphan_proc_pool_budget_count)
          is passed too.
        type: raw
        default: 25
      condor_cleanup_win_profile_min_age:
        description: How long ago the profile must have last changed or been used. It needs a
          unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 1h
      condor_cleanup_win_profile_budget_count:
        description: A host clears no Windows profiles if the number of leaked profiles is above
          this and O(condor_cleanup_win_profile_budget_percent) is passed too.
        type: raw
        default: 5000
      condor_cleanup_win_profile_budget_percent:
        description: The budget for Windows profiles in percent of the host's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_win_profile_budget_count) is
          passed too.
        type: raw
        default: 50
      condor_cleanup_win_profile_retry_delay:
        description: The time between the three attempts at a profile that is locked, or that
          Windows does not let go. A duration such as V(90s) or V(5m); a bare number is seconds.
        type: str
        default: 5s
      condor_cleanup_win_profile_pile_warning:
        description: Advise if this many profile folders of one account, or of C(TEMP), are left.
          Windows numbers them with three digits.
        type: raw
        default: 500
      condor_cleanup_win_profile_pool_budget_count:
        description: No host of a pool clears Windows profiles if the number of leaked profiles
          is above this and O(condor_cleanup_win_profile_pool_budget_percent) is passed too. Where
          hosts differ, the strictest wins.
        type: raw
        default: 50000
      condor_cleanup_win_profile_pool_budget_percent:
        description: The budget for Windows profiles in percent of the pool's jobs, leaked ones
          included. It holds nothing back unless O(condor_cleanup_win_profile_pool_budget_count)
          is passed too.
        type: raw
        default: 50
      condor_cleanup_black_hole_since:
        description: How far back the failed starts of a black hole may lie. V(0) is no limit.
          It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 24h
      condor_cleanup_black_hole_failures:
        description: A node is a black hole if this many starts failed, of its last twice as many.
        type: raw
        default: 10
      condor_cleanup_idle_claim_min_age:
        description: How long a slot must have been Claimed and Idle to be reported. It needs
          a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 1h
      condor_cleanup_closed_node_min_age:
        description: How long a slot whose C(START) is false must have been without a new job
          to be reported. It needs a unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 1d
      condor_cleanup_disk_space_free_percent:
        description: A file system of HTCondor's is low with less than this share of its space
          or its inodes free.
        type: raw
        default: 5
      condor_cleanup_log_fault_since:
        description: How far back to read the daemons' logs. V(0) reads everything. It needs a
          unit, as in V(30min), V(12h) or V(7d), unless it is V(0).
        type: str
        default: 24h
  audit:
    short_description: Find and report what an HTCondor pool leaks, and change nothing
    description:
      - Needs the linear strategy, and root on the hosts.
      - It delivers its report as the variables of the role C(condor_report) say.
    options: *id001
