---
# Lists, numbers and flags are `raw`: the role reads them itself, so that the strings of `-e` and surveys work.
argument_specs:
  main:
    short_description: Find, clear and report what an HTCondor pool leaks
    description:
      - Needs the linear strategy and root on the hosts. In check mode it says what it would clear.
      - An unknown, null or empty variable that starts with C(condor_cleanup_) stops it; see C(docs/safety.md).
    options: &options
      condor_cleanup_kinds:
        description: Kinds to look for, as a list or with commas. By default all; C(docs/findings.md) lists them.
        type: raw
      condor_cleanup_clear:
        description: >-
          Kinds that may be cleared, or V(none). Empty is none too. By default those that C(docs/findings.md) marks so.
        type: raw
      condor_cleanup_fail_on:
        description: >-
          Verdicts that fail the play, of V(leak), V(advice), V(unknown) and V(kept). A leak counts while it is not
          cleared, and a host that was not checked counts as unknown. A failed action always fails the play.
        type: raw
      condor_cleanup_min_age:
        description: >-
          The minimum age of each kind whose own is not set. V(0), or a duration with its unit, such as V(90s), V(30min),
          V(12h) or V(7d).
        type: str
      condor_cleanup_confirm_delay:
        description: The time between the two looks. It is spent only where there is a suspect.
        type: str
        default: 30s
      condor_cleanup_timeout:
        description: How long one of HTCondor's programs may take, and how long to wait for another cleaner.
        type: str
        default: 60s
      condor_cleanup_deadline:
        description: How long looking for one kind, or clearing it, may take on one host.
        type: str
        default: 15m
      condor_cleanup_host_deadline:
        description: A hard limit for one host in one step, whatever signs of life it gives. By default there is none.
        type: str
      condor_host_patience:
        description: How long a host may give no sign of life before it is given up.
        type: str
        default: 5m
      condor_cleanup_ignore_budgets:
        description: Lifts every budget, of hosts and of the pool, for this run.
        type: raw
        default: false
      condor_cleanup_max_findings:
        description: The most findings of one kind to list for one host. Totals and the plan stay whole.
        type: raw
        default: 200
      condor_cleanup_exclude_owners:
        description: Shell patterns for users, with or without their domain, to leave alone.
        type: raw
      condor_cleanup_exclude_slots:
        description: Shell patterns for slots, as V(slot1_2) or V(slot1_2@host), to leave alone.
        type: raw
      condor_cleanup_exclude_commands:
        description: Shell patterns for command lines, programs or their base names, to leave alone.
        type: raw
      condor_cleanup_exclude_paths:
        description: Shell patterns for sandbox and spool paths, to leave alone.
        type: raw
      condor_cleanup_exemptions:
        description: >-
          Exclusions that end, as a list or as JSON. Each has any of C(owner), C(slot), C(command) and C(path), which
          must all match, a C(reason), and C(until), its last day. The report flags those that have ended or match
          nothing.
        type: raw
      condor_cleanup_plan:
        description: >-
          A C(plan.json) on the controller. At most what it lists is cleared, and the budgets are lifted for that.
        type: str
      condor_cleanup_plan_from_artifacts:
        description: Take the plan from the artifacts of an earlier job of an AWX workflow.
        type: raw
        default: false
      condor_cleanup_plan_lifetime:
        description: How long the plan that an audit writes stays valid.
        type: str
        default: 24h
      condor_cleanup_quarantine:
        description: >-
          How long spool leftovers stay restorable. V(0) deletes at once, and purges what is in quarantine.
        type: str
        default: 7d
      condor_cleanup_ghost_slot_min_age:
        description: How long a ghost's job must have been on its slot.
        type: str
        default: 10m
      condor_cleanup_ghost_slot_budget_count:
        description: A host clears no ghost slot if more jobs than this left one, and the share is passed too.
        type: raw
        default: 10
      condor_cleanup_ghost_slot_budget_percent:
        description: That share, in percent of the host's jobs.
        type: raw
        default: 50
      condor_cleanup_ghost_slot_pool_budget_count:
        description: >-
          No host of a pool clears a ghost slot if more jobs than this left one, and the share is passed too.
        type: raw
        default: 50
      condor_cleanup_ghost_slot_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 10
      condor_cleanup_orphan_proc_min_age:
        description: How long ago an orphan's job must have ended.
        type: str
        default: 10m
      condor_cleanup_orphan_proc_budget_count:
        description: A host clears no orphan process if more jobs than this left one, and the share is passed too.
        type: raw
        default: 25
      condor_cleanup_orphan_proc_budget_percent:
        description: That share, in percent of the host's jobs.
        type: raw
        default: 50
      condor_cleanup_orphan_proc_grace:
        description: The time between SIGTERM and SIGKILL.
        type: str
        default: 10s
      condor_cleanup_orphan_proc_pool_budget_count:
        description: >-
          No host of a pool clears an orphan process if more jobs than this left one, and the share is passed too.
        type: raw
        default: 200
      condor_cleanup_orphan_proc_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 25
      condor_cleanup_spool_min_age:
        description: How long ago a spool leftover must have last changed.
        type: str
        default: 1d
      condor_cleanup_spool_budget_count:
        description: A host clears no spool leftover if more jobs than this left one, and the share is passed too.
        type: raw
        default: 1000
      condor_cleanup_spool_budget_percent:
        description: That share, in percent of the schedd's jobs.
        type: raw
        default: 50
      condor_cleanup_spool_alternate_roots:
        description: Further roots that C(ALTERNATE_JOB_SPOOL) sends sandboxes to.
        type: raw
      condor_cleanup_spool_roots_are_private:
        description: Vouches that only this host's schedds write to its spool roots, even on a network file system.
        type: raw
        default: false
      condor_cleanup_spool_earlier_queue:
        description: Also clear the files of a lost queue. Set it only when that queue will not be restored.
        type: raw
        default: false
      condor_cleanup_spool_pool_budget_count:
        description: >-
          No host of a pool clears a spool leftover if more jobs than this left one, and the share is passed too.
        type: raw
        default: 5000
      condor_cleanup_spool_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 25
      condor_cleanup_execute_dir_min_age:
        description: How long ago a leftover sandbox must have last changed.
        type: str
        default: 1h
      condor_cleanup_execute_dir_budget_count:
        description: A host clears no execute directory if more jobs than this left one, and the share is passed too.
        type: raw
        default: 100
      condor_cleanup_execute_dir_budget_percent:
        description: That share, in percent of the host's jobs.
        type: raw
        default: 50
      condor_cleanup_execute_dir_pool_budget_count:
        description: >-
          No host of a pool clears any execute directory if more jobs than this left one, and the share is passed too.
        type: raw
        default: 1000
      condor_cleanup_execute_dir_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 25
      condor_cleanup_execute_dir_roots_are_private:
        description: Vouches that only this host's starters use its execute roots, even on a network file system.
        type: raw
        default: false
      condor_cleanup_stranded_starter_min_age:
        description: How long a stranded starter must have been running.
        type: str
        default: 10m
      condor_cleanup_stranded_starter_budget_count:
        description: A host clears no stranded starter if there are more than this, and the share is passed too.
        type: raw
        default: 256
      condor_cleanup_stranded_starter_budget_percent:
        description: That share, in percent of the host's jobs.
        type: raw
        default: 50
      condor_cleanup_stranded_starter_pool_budget_count:
        description: >-
          No host of a pool clears any stranded starter if there are more than this, and the share is passed too.
        type: raw
        default: 500
      condor_cleanup_stranded_starter_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 10
      condor_cleanup_stranded_starter_grace:
        description: The time between SIGTERM and SIGKILL for a stranded starter's job.
        type: str
        default: 10s
      condor_cleanup_dead_node_min_age:
        description: How long the collector must not have heard from a node.
        type: str
        default: 20m
      condor_cleanup_dead_node_budget_count:
        description: A run removes no ad of a dead node if more nodes than this are dead, and the share is passed too.
        type: raw
        default: 10
      condor_cleanup_dead_node_budget_percent:
        description: That share, in percent of the pool's nodes.
        type: raw
        default: 10
      condor_cleanup_removed_job_min_age:
        description: How long ago a job that is still queued must have been removed.
        type: str
        default: 1d
      condor_cleanup_removed_job_budget_count:
        description: A host clears no removed job if more than this are stuck, and the share is passed too.
        type: raw
        default: 1000
      condor_cleanup_removed_job_budget_percent:
        description: That share, in percent of the schedd's jobs.
        type: raw
        default: 25
      condor_cleanup_removed_job_pool_budget_count:
        description: No host of a pool clears any removed job if more than this are stuck, and the share is passed too.
        type: raw
        default: 5000
      condor_cleanup_removed_job_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 25
      condor_cleanup_unfetched_output_min_age:
        description: How long a completed or held job with spooled files must have waited to be reported.
        type: str
        default: 7d
      condor_cleanup_win_orphan_proc_min_age:
        description: How long ago a lost job's oldest process must have started on Windows.
        type: str
        default: 10m
      condor_cleanup_win_orphan_proc_budget_count:
        description: A Windows host clears no lost process if more jobs than this left one, and the share is passed too.
        type: raw
        default: 25
      condor_cleanup_win_orphan_proc_budget_percent:
        description: That share, in percent of the host's jobs.
        type: raw
        default: 50
      condor_cleanup_win_orphan_proc_pool_budget_count:
        description: No host of a pool clears a lost process if more jobs than this left one, and the share is passed too.
        type: raw
        default: 200
      condor_cleanup_win_orphan_proc_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 25
      condor_cleanup_win_profile_min_age:
        description: How long ago a leaked Windows profile must have last changed.
        type: str
        default: 1h
      condor_cleanup_win_profile_budget_count:
        description: A Windows host clears no profile if more jobs than this left one, and the share is passed too.
        type: raw
        default: 5000
      condor_cleanup_win_profile_budget_percent:
        description: That share, in percent of the host's jobs.
        type: raw
        default: 50
      condor_cleanup_win_profile_pool_budget_count:
        description: No host of a pool clears a profile if more jobs than this left one, and the share is passed too.
        type: raw
        default: 50000
      condor_cleanup_win_profile_pool_budget_percent:
        description: That share, in percent of the pool's jobs.
        type: raw
        default: 50
      condor_cleanup_win_profile_retry_delay:
        description: The time between the three attempts at a profile that is locked.
        type: str
        default: 5s
      condor_cleanup_win_profile_pile_warning:
        description: Advise if this many profile folders of one account, or TEMP folders, are left.
        type: raw
        default: 500
      condor_cleanup_black_hole_failures:
        description: A node is a black hole if this many starts failed, of its last twice as many.
        type: raw
        default: 10
      condor_cleanup_black_hole_since:
        description: How far back those starts may lie. V(0) is no limit.
        type: str
        default: 24h
      condor_cleanup_disk_space_free_percent:
        description: A file system of HTCondor's is low with less than this share of its space or its inodes free.
        type: raw
        default: 5
      condor_cleanup_log_fault_since:
        description: How far back to read the daemons' logs. V(0) reads everything.
        type: str
        default: 24h
      condor_cleanup_stuck_node_pool_budget_count:
        description: >-
          No node is drained if more than this would then be, those of earlier runs included, and the share is passed
          too.
        type: raw
        default: 5
      condor_cleanup_stuck_node_pool_budget_percent:
        description: That share, in percent of the pool's nodes.
        type: raw
        default: 2
      condor_config_file:
        description: HTCondor's main configuration file, for a tarball install or HTCondor-CE.
        type: str
      condor_bin_dir:
        description: The folder of HTCondor's programs. It and the C(sbin) beside it are searched before E(PATH).
        type: str
      condor_report_dir:
        description: The controller's folder for the report and the plan. It is written in check mode too.
        type: str
        default: condor-report
      condor_report_previous:
        description: The report to compare with. By default the C(report.json) that is already in the folder.
        type: str
  audit:
    short_description: Find and report what an HTCondor pool leaks, and change nothing
    description:
      - Needs the linear strategy, and root on the hosts to see all processes and files.
    options: *options
