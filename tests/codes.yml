---
# What each code means, for docs/reference/codes.md. A code has its meaning, or `means` and `do`.
# Reasons stand under their verdict, and outcome reasons under their outcome. Log signatures describe themselves.
common:
  unknown:
    no_answer: A daemon or a file system did not answer, or not wholly
    suspect:
      means: "`triage` suspects it, but its host is outside the inventory or the limit, or could not be checked"
      do: Audit that host
    not_watched:
      means: Some nodes have the check of `watch`, and these do not. It stands for all kinds of that check
      do: Run `watch` on them, or audit them
    watch_stale:
      means: Nodes with the check of `watch` have not told of a recent one. It stands for all kinds of that check
      do: Run `watch` again, audit those nodes, and check their clocks
    needs_root:
      means: The look needs root, or on Windows an administrator
      do: Use `--become`
    too_old:
      means: The Linux host has an HTCondor below 23.0, for which the proofs are not known to hold
      do: Upgrade HTCondor
    other_installation:
      means: Root runs another HTCondor on the host, whose files a user may change or whose configuration is unclear
      do: Mend that, or run again with its `condor_config_file` and `condor_bin_dir`
    standby:
      means: Another host runs this schedd with high availability, and was not in the run
      do: Audit that host
    no_psutil:
      means: The host's processes were not looked at
      do: Run the playbook `prepare`
    internal_error:
      means: A fault of this collection
      do: Please report it, with the evidence
  kept:
    too_young: It is below the minimum age. `details.qualifies_in_seconds` says for how much longer
    excluded: An exclusion or an exemption protects it, or one of its processes
    seen_once: Only one of the two looks showed it
    changed: At the last look it was no longer the same
    gone: It went by itself
  cleared:
    with_holder: It went with the leak that held it
  held_back:
    budget:
      means: Too many leaks at once passed the host's budget
      do: Find the cause, then apply a plan or lift the budgets
    pool_budget:
      means: Too many leaks at once passed the pool's budget
      do: Find the cause, then apply a plan or lift the budgets
    earlier_queue: It is older than its schedd's queue, which may yet be restored
    not_listed: It is not in the plan, or not in the option `only`
    not_selected: It is not among the owners, groups, jobs or slots to clear, or it cannot be told whose it is
    ambiguous_job:
      means: Jobs of more than one schedd have the id to clear
      do: Name the schedd, as in `ap1.example.org#12.0`
    holder_remains:
      means: The leak that holds it was not cleared
      do: Clear the leak in `held_by`
    locked: Another cleaner is at work on the host
    needs_root:
      means: The run is not root's
      do: Use `--become`
    switched_off: The host has the marker file
    never_cleared: Its kind is only reported
  failed:
    interrupted:
      means: The deadline passed or the run was cancelled while it was being cleared
      do: Read the host's journal, which says how far it got
    not_confirmed:
      means: The host or a daemon stopped answering before the result was known
      do: Read the host's journal, which says how far it got
    not_attempted:
      means: The run was cancelled before anything was done to it
      do: Run again
kinds:
  ghost_slot:
    is: A slot claimed for a job that its schedd no longer runs there
    page: ghost-slots.md
    leak:
      job_gone: The schedd has no such job, and no job with this claim
      claim_disowned: 'The schedd has the job, but without this claim: idle, held, or on another slot'
      stale_ad: Only the collector has the slot; the running startd denies it
    advice:
      stopped_starter:
        means: The job is still backed, but its starter is stopped or traced
        do: '`kill -CONT` the starter. The job then goes on, or ends as it should'
      unkillable_starter:
        means: The starter is dead and cannot be reaped, or it survived SIGKILL
        do: >-
          Repair the mount that it hangs on, or end its tracer. Restarting the startd evicts every job and does not help
      overdue_vacate:
        means: A removed, held or completed job has kept its claim for longer than vacating may take
        do: Read the slot's starter log and the shadow log
    unknown:
      no_answer:
        means: The startd, the collector or the schedd is down, frozen, refuses the query or is not advertised
        do: Repair the daemon that the evidence names. A node needs READ access to each schedd
      other_schedd: >-
        The schedd of that name is not on the host that made the claim, or another schedd there may have made it and
        does not answer. A claim won by preemption also ends here if the node knows the access point by another host
        name than the schedd gives; only the domains may differ
      job_names_no_slot: The job runs, but names no slot, or only this slot's partitionable parent
      maybe_data_slot:
        means: The schedd is of 25.9 or 25.10, which stage common files in ordinary slots, and no job has begun here
        do: >-
          Nothing while files are being staged. If it stays, run `condor_vacate -fast -name SLOT` as root, with the full
          name from the report, or upgrade the schedd
      starter_not_seen:
        means: The starter cannot be inspected, and there are exit hooks, or exclusions by command or path
        do: Run the playbook `prepare`, which installs psutil
    kept:
      ending: >-
        Nothing backs the claim, but the startd is already ending it, as after `condor_rm -forcex` during an exit hook
      exit_hook_running: Nothing backs the claim, but an exit hook is at work and within its time limit
    cleared:
      vacated: Vacating the slot was enough
      starter_ended: The starter needed SIGQUIT
      starter_killed: The starter needed SIGKILL
      vacated_from_pool: The node may not vacate. It ended the starter, and another host of the pool the claim
      ad_removed: The stale ad is out of the collector
    held_back:
      earlier_queue:
        means: The claim is older than the schedd's queue, which may yet be restored
        do: >-
          Restore the queue, and the jobs reconnect. Otherwise apply the audit's plan, or set
          `condor_cleanup_ignore_budgets`
    failed:
      still_claimed:
        means: The job is gone, but the startd refuses to end the claim
        do: >-
          Include the central manager in the run, or add the node's root to its startd's `ALLOW_ADMINISTRATOR`. The claim
          also ends by itself, with its lease
      still_there: The slot still has the job
      still_advertised: The collector still lists it
      refused: The stale ad could not be invalidated
  orphan_proc:
    is: Processes that outlived their job
    page: orphan-processes.md
    leak:
      mount_namespace: It still has the mounts that `MOUNT_UNDER_SCRATCH` made for an ended job
      cgroup: It is in a slot's job cgroup, v1 or v2, and that slot's job did not start it
      tracking_gid: It has a tracking group that no older job has
      volume: It still has a job's logical volume as its `/tmp`, and that slot's job did not start it
      dedicated_account: >-
        It runs as a slot's own account and has a job's `oom_score_adj`, and that slot's job did not start it
      sandbox_named: >-
        Its directory, files or environment point to an ended job's sandbox, and it has a job's `oom_score_adj`
    advice:
      unkillable:
        means: It survives SIGKILL
        do: Repair the mount or device that it waits for, or reboot
      has_terminal:
        means: Its job is over, but one of the family has a terminal, so someone may be working in it
        do: Ask the user, then end it by hand
      other_pid_namespace:
        means: Its mounts are an ended job's, but it has a pid namespace of its own
        do: '`kill -KILL` the pid in the evidence'
    unknown:
      owner_unclear: A live starter cannot be ruled out. This settles itself when that job ends
      weak_evidence:
        means: It points to an ended job but lacks a job's `oom_score_adj`; a hook may have left it on purpose
        do: Look at the command, and decide by hand
      no_job_named:
        means: It has a job's `oom_score_adj`, and nothing ties it to one job
        do: Look at the command, and decide by hand
      no_answer: A process hangs or may not be inspected
    kept:
      job_running: Its job's starter is alive
      system_account: It runs as root or as HTCondor's own account
      not_started_by_htcondor: Someone only visited the job's sandbox or namespace, or copied its environment
    cleared:
      terminated: SIGTERM was enough
      killed: It needed SIGKILL
    failed:
      still_there: It forks faster than it can be killed
  execute_dir:
    is: A sandbox whose starter is gone
    page: execute-directories.md
    leak:
      starter_gone: Its starter is gone, and nothing but leaked processes uses it
      starter_leaked: Its starter lives, but is a ghost's or is stranded
    advice:
      holds_mount:
        means: Something is mounted in it, or a part of it is mounted elsewhere
        do: Unmount that
      left_on_windows: 'On Windows: no starter has its pid. It is listed there, and never cleared'
    unknown:
      shared_spool:
        means: It is in the `SPOOL` of a schedd with high availability, and its starter may be on another host
        do: Delete `dir_N` by hand if none of that schedd's hosts has a starter with the pid N
      users_unclear: A process hangs, or may not be inspected, so it could be using it
      no_answer:
        means: The root cannot be read, or is on a file system that other hosts may use
        do: If only this host uses that file system, set `condor_cleanup_execute_dir_roots_are_private`
    kept:
      in_use: The process that the evidence names is using it
      has_volume: Its job's logical volume is still mounted in it, and is no leak yet
    cleared:
      deleted: The sandbox is gone
    failed:
      not_removed: It could not be deleted. The detail has the error
  spool:
    is: Spooled files of a job that has left the queue
    page: spool.md
    leak:
      sandbox: '`clusterC.procP.subproc0`, or its `.tmp` or `.swap`'
      cluster_executable: '`clusterC.ickpt.subproc0`'
      factory_file: '`condor_submit.C.digest` or `.items`'
      shadow_hook_file: '`_condor_creds.clusterC.procP`'
      empty_hash_directory: No queued job maps to it
      quarantine_expired: Its time in quarantine is up, or an earlier purge was cut short
      full_disk: The spool's file system has too little room for a schedd
      room_needed: It is in quarantine, and must go early because the disk is full
    advice:
      holds_mount:
        means: Something is mounted inside it
        do: Unmount it
      id_returning:
        means: It seems to be from an earlier queue, and its id is in use again or about to be
        do: Move the files away by hand, or the next job with that id takes them over
      job_is_back:
        means: It is in quarantine, and the queue has a job with its id again
        do: Restore it if the old queue is back. Purge it if the id was only reused
    unknown:
      no_answer:
        means: >-
          The schedd is down although its disk has room, its answer or its log was cut or is not its own, or a directory
          cannot be entered. Or other hosts may write to the root, since it lies apart from the queue on a file system
          that is not known to be local
        do: In the last case, set `condor_cleanup_spool_roots_are_private` if only this host's schedds write there
      damaged_quarantine: A manifest in the quarantine cannot be read; that batch is left alone
    kept:
      id_returning: Another schedd that writes there is about to issue its id
      used_by_another_job: A queued job has its `Iwd` or `Cmd` in it
      beyond_queue_log: The schedd is down, and this is newer than its log or belongs to a factory
    cleared:
      quarantined: It can be restored; `details.stored_at` says where it lies
      deleted: It was an empty directory, or the quarantine time is 0
      purged: It is out of the quarantine for good
      deleted_for_room: The disk was full, so it was deleted instead of quarantined
      purged_for_room: The disk was full, so it left the quarantine for good before its time
      room_made: The full disk has room again; the detail says what that cost, and how each schedd is
    held_back:
      earlier_queue:
        means: It is older than the queue, or has an id that the queue has not issued
        do: >-
          Restore `job_queue.log` if you can. If you never will, set `condor_cleanup_spool_earlier_queue`. Neither a
          plan nor lifted budgets let these through
      no_quarantine:
        means: The startd would delete the quarantine, or its place is taken
        do: Follow the detail. `condor_cleanup_quarantine=0` deletes at once, and also purges all that is in quarantine
    failed:
      no_quarantine: The quarantine cannot be written
      still_full:
        means: What may be cleared did not make enough room
        do: See what was spared or held back, and what else fills the disk
      schedd_down:
        means: There is room, but a schedd that should run does not answer
        do: Read `MasterLog` and `SchedLog`. `condor_on` needs ADMINISTRATOR access for root on that host
      not_removed: It could not be moved or deleted; the detail has the error
  stranded_starter:
    is: A starter that its startd has lost
    page: stranded-starters.md
    leak:
      job_gone: No schedd runs a job there that could be its own, and it has no shadow
      job_removed: Its job is removed or held
    advice:
      job_backed:
        means: The schedd still runs the job there
        do: Let it finish, or remove it
      no_schedd: It runs fetched work or a local universe job, so there is no schedd's word on a slot
    unknown:
      no_slot: Its command line names no slot, so your exclusions by `slot` cannot be checked
      shadow_connected: >-
        No schedd backs it, but it has a connection, perhaps to the shadow of a schedd that is not advertised
      no_answer: A schedd or the collector could not be asked
    kept:
      exit_hook_running: Its job is over, but its exit hook is still at work
    cleared:
      killed: The starter and its job's processes are gone
    failed:
      still_there: A process survived SIGKILL
  dead_node:
    is: Slot ads of a node that is gone
    page: dead-nodes.md
    leak:
      job_gone: The schedd no longer has the slot's job there
      node_silent: The slot has no job, and no schedd backs a job of the node's other slots
    unknown:
      no_schedd: No schedd made the slot's claim, as with fetched work, or its job has no `GlobalJobId`
      denial_unclear: >-
        The schedd does not back the claim, but that proves nothing, as with a ghost slot's `other_schedd`,
        `job_names_no_slot` and `maybe_data_slot`
      no_answer: The schedd or the collector could not be asked
    kept:
      job_backed: The schedd still has the job there
      node_may_live: Another slot of the node has such a job
      startd_answers:
        means: The node lives, but its updates do not arrive
        do: Check its `UPDATE_INTERVAL` and its network
    cleared:
      ad_removed: The ad is out of the collector
    failed:
      refused: The ad could not be invalidated
      still_advertised: The collector still lists it
  removed_job:
    is: A removed job that stays in the queue
    page: removed-jobs.md
    leak:
      leave_in_queue: The schedd is done with it, but its `LeaveJobInQueue` is true. The evidence has the expression
      dead_peer: >-
        It waits for a startd that has left the collector, or that neither answers nor updates its ads. The evidence
        names the slot
      slot_gone: It waits for a startd that answers and does not have it
      dead_grid_peer: It waits for a grid resource that the grid manager has found down. The remote job may stay there
    advice:
      bouncing:
        means: A periodic expression removes it, the removal fails and holds it, over and over. The evidence has both
        do: Add `JobStatusOnRelease =!= 3` to the `periodic_remove` or `SYSTEM_PERIODIC_REMOVE` that the evidence names
      grid_peer:
        means: It waits for a grid resource that seems to be up
        do: Read the owner's GridmanagerLog
      managed: The job router or another daemon has not let go of it
      still_exiting: Its process on the access point has not ended, as when DAGMan runs a FINAL node
    unknown:
      other_pool: It waits for a slot in a pool that it flocked to
      no_answer: >-
        Its startd reports to the collector but does not answer the access point, or the schedd could not be asked
      no_pin_found:
        means: Nothing is seen to hold it up
        do: Check that `PERIODIC_EXPR_INTERVAL` is not 0
    kept:
      vacating: Its slot still has it. If that takes too long, it becomes a ghost slot's `overdue_vacate`
    cleared:
      forced_out: It has left the queue
    failed:
      still_there:
        means: It is still in the queue
        do: Make root a queue super user, as it is by default
  stuck_node:
    is: A node with unkillable processes that still takes jobs
    page: stuck-nodes.md
    leak:
      unkillable: >-
        In both looks a job's process or a starter has SIGKILL pending, or the startd answers but cannot reap a dead
        starter
    advice:
      cannot_drain: >-
        It has such processes, but its policy for evicting or suspending jobs reads `START`, or the host has several
        installations
      drained:
        means: It is drained, and such processes are still there
        do: Repair the mount, or reboot
      can_resume:
        means: It is drained, and no such process is left
        do: Run the playbook `undrain`
    unknown:
      no_answer: A starter looks stuck, but its startd does not answer and may only be busy
    cleared:
      drained: The node starts no new job
    failed:
      not_drained: The drain was refused or rolled back. The detail says why
  phantom_job:
    is: A running job that no slot has
    page: phantom-jobs.md
    advice:
      lease_expired: Its lease was last renewed more than a lease ago, and no startd confirms the job
      slot_denies: The collector does not list it, and its startd answers that it does not have it, in both looks
  unfetched_output:
    is: Spooled output that nobody fetches
    page: unfetched-output.md
    advice:
      completed_with_files:
        means: Completed jobs whose output has not been fetched
        do: The owner runs `condor_transfer_data`, then `condor_rm`
      held_with_files:
        means: Held jobs with spooled files
        do: The owner runs `condor_q -hold`, then `condor_release` or `condor_rm`
  checkpoint_cleanup:
    is: Checkpoints that were not deleted after their job left
    page: spool.md
    advice:
      never_finished:
        means: The clean-up plug-in fails, hangs, or is not in `CHECKPOINT_DESTINATION_MAPFILE`
        do: Mend that, open the owner's folder to HTCondor's account, and run `condor_preen`
      no_job_ad:
        means: No job ad beside the manifests names the destination, so HTCondor cannot try again
        do: The owner deletes the checkpoints, and then the job's folder
  win_profile:
    is: A slot account's profile on Windows
    page: windows-profiles.md
    leak:
      folder_without_key: A slot's folder that no key names. No job will get it again, so it goes beside running jobs
      idle_profile: A slot's key and folder, with no hive loaded, no process of its SID and no starter on the host
      hive_left_loaded: The same, but its hive is loaded, as a killed starter leaves it. The hive is unloaded first
      key_without_folder: An idle slot's key whose folder is missing
      backup_key: An idle slot has a `.bak` key. Its other key and its folders go with it
      temp_of_slot: A `TEMP` folder whose ACL names an account of HTCondor's, and no person or group
      empty_temp: A `TEMP` folder without a key and without a single file
    advice:
      pile_near_limit:
        means: At least `condor_cleanup_win_profile_pile_warning` folders of one name are left. The module also warns
        do: Clear the kind now, and then every night
    unknown:
      no_answer: The registry, the accounts, a process or the folder could not be read
    kept:
      in_use: A process has its SID, or a program holds its hive's file
      starter_running:
        means: >-
          A job may load it at any moment. It is not even opened, since a starter that finds its profile open deletes it
        do: Nothing. There is at most one for each slot, and that slot's next job with a profile deletes it
      other_account: A key of another SID names the folder, or its ACL names a person and no slot
      unproved_temp:
        means: A `TEMP` folder with files that may be a person's
        do: Look inside, ask whose it is, and remove it by hand
      unexpected_folder: A slot's key names a folder that Windows would not have given it
      renamed_by_hand: Its suffix is `bak`, `backup`, `copy`, `keep`, `old`, `orig`, `save` or `saved`
      is_link: The folder itself is a junction or link
    cleared:
      removed: Keys and folders are gone. The detail has any error that `DeleteProfileW` gave
    failed:
      locked:
        means: >-
          A file in it is locked. `details` has the `win32_error`, what is `left`, and the `holders` where Windows tells
        do: End or reconfigure that program. The cleaner never ends another account's process
      not_removed: It could not be deleted. `details` has the `win32_error` and what is `left`
      key_remains: Windows did not remove the key
      hive_remains:
        means: Windows did not unload the hive, since a program has a key in it open. Nothing was removed
        do: Reboot when the node is idle
  win_orphan_proc:
    is: Processes that outlived their job on Windows
    page: windows-processes.md
    leak:
      starter_gone: No starter uses the account
    advice:
      earlier_job:
        means: >-
          A busy `SLOT<N>_USER` has a logon session from before its starter began. The running job may use it as a server
        do: Let the slot run empty, and they become a leak if the account is dedicated
      not_declared:
        means: A `SLOT<N>_USER` has processes of no running job, but nothing says that only jobs use the account
        do: If that is so, declare it with `condor_configure_tracking=dedicated_accounts`, and they can be cleared
      shared_account:
        means: The same, but several slots have the account, or jobs can run as their owner
        do: Unset `SLOT<N>_USER`, so that jobs get HTCondor's own accounts
    unknown:
      no_answer: The configuration or a process could not be read
    kept:
      starter_running:
        means: None of the processes descends from a starter, but one may be using the account
        do: Nothing. They go in the first run that finds the slot idle
      started_by_other: A service, a scheduled task, a session or another of HTCondor's daemons is behind one of them
    cleared:
      killed: None is left
    failed:
      still_there:
        means: Windows refused, a process hangs in a driver, or they fork faster than they end
        do: Read the Win32 error. For a process that hangs, reboot when the node is idle
  black_hole:
    is: A node where jobs start and fail over and over
    page: black-holes.md
    advice:
      starts_fail: >-
        Starters ended without getting their job to its end. They failed themselves, or the jobs came back without a
        hold, or the jobs have several owners
      jobs_fail_at_once: >-
        Jobs of several owners failed or crashed within a minute, and none has succeeded since the first of them
    unknown:
      no_history: '`STARTD_HISTORY` is empty'
      no_answer: The history could not be read
    kept:
      jobs_at_fault:
        means: "Many jobs failed, but nothing points to the node: they are one owner's, or other jobs succeed there"
        do: Compare it with other nodes. A node that breaks the jobs of the pool's only user looks like this
    causes:
      starter_error: The last line with which a starter gave up
      execute_unusable: An execute directory is missing, read-only or full
      path_refused: HTCondor refuses an exit hook's path
      jobs_rerun: An exit hook makes finished jobs run again
      gid_tracking_broken: Tracking by group was set without a restart
      job_wrapper: Every job passes through `USER_JOB_WRAPPER`
  broken_slot:
    is: A slot that HTCondor has marked broken
    page: broken-slots.md
    advice:
      not_provisioned:
        means: >-
          The slot's type asks for more than the machine has, or for devices that could not be assigned
          (`SlotBrokenCode` 1 and 2)
        do: Correct the slot types
      no_execute_directory:
        means: The slot's execute directory is not usable (code 3)
        do: Create or mount it
      execute_refused:
        means: The startd has refused an execute directory that does not belong to HTCondor's account
        do: Run the evidence's `chown`, and restart the startd
      execute_will_be_refused:
        means: An execute directory does not belong to HTCondor's account. From 24.4 on, a startd refuses it at its start
        do: Run the evidence's `chown` before the next restart or upgrade
      not_cleaned_up:
        means: A job's processes, cgroup or logical volume could not be removed (code 4 and above)
        do: Clear the node's orphans and job leftovers
      resources_lost:
        means: >-
          A partitionable slot has lost cores or memory to dynamic slots that broke (`BrokenSlotCpus`,
          `BrokenSlotMemory`)
        do: Clear the node's orphans and job leftovers
    unknown:
      no_answer: The startd did not answer
  idle_claim:
    is: Slots that a schedd has claimed and does not use
    page: broken-slots.md
    advice:
      claim_unused:
        means: Slots have been Claimed and Idle for one user and schedd
        do: Set `UNUSED_CLAIM_TIMEOUT` above 0 for parallel jobs. For others, look for `keep_claim_idle`
    unknown:
      no_answer: The startd did not answer
  closed_node:
    is: A node whose `START` turns every job away
    page: broken-slots.md
    advice:
      start_is_false:
        means: A clause of `START` that depends on no job is false, and the slot has long had no new job
        do: Mend what `details.clauses` checks
    unknown:
      no_answer: The startd did not answer
  job_leftover:
    is: A job's cgroup, container or logical volume without a starter
    page: job-leftovers.md
    leak:
      cgroup_without_starter: >-
        A cgroup below `BASE_CGROUP` is named after this HTCondor's `EXECUTE` and a slot that no starter serves
      container_without_starter: >-
        A container has the label `org.htcondorproject=True` and mounts a sandbox of this HTCondor, and the starter in
        its name has gone
      volume_without_starter: >-
        A volume in the startd's volume group has the tag `htcondor_lv`, and no starter was given it
      left_in_cgroup: >-
        Only in the journal. Processes were still in the cgroup of a ghost or a stranded starter after that had gone
    unknown:
      owner_unclear: >-
        A starter does not say which slot it serves. Or a volume is in the site's own group, is not mounted on a sandbox
        here, and the running startd did not make it
      no_answer: The cgroups, Docker, LVM or the startd could not be asked
    kept:
      in_use: A process that is no leak is using it, or it has a mount that the starter did not make
      startd_retries: The startd removes this volume by itself once it is free, as it does from 24.5.1 on
    cleared:
      removed: It is gone. A volume was first unmounted, and its encryption closed
      killed: The processes in the cgroup have ended, after SIGTERM or SIGKILL
    failed:
      still_there: A process is still in the cgroup
      not_removed: The kernel, Docker or LVM refused. The detail has the error
  disk_space:
    is: '`SPOOL`, `EXECUTE` or `LOG` running out of space or inodes'
    page: disk-space.md
    advice:
      low_space: Under 5% of the space is free, and under 100 GiB
      low_inodes: Under 5% of the inodes are free, and under ten million
      many_core_files: '`LOG` or `SPOOL` has 20 core files or more, or 100 MiB of them'
      large_file: >-
        A file in `LOG` or `SPOOL` has reached 1 GiB, the accountant's log 256 MiB, or the job queue's log 4 GiB
      preen_off: '`PREEN` is empty or names no program, or `PREEN_ARGS` lacks `-r`'
    unknown:
      no_answer: The file system did not answer in time, or may not be read
    contents:
      core_files:
        means: '`core`, `core.PID` and `core.DAEMON`, at any depth'
        do: Delete them. `CREATE_CORE_FILES = False` stops the daemons' own
      logs:
        means: Daemon logs and their rotated copies
        do: Switch debug flags off, and lower `MAX_DEFAULT_LOG`
      history:
        means: The schedd's and the startd's history files
        do: Lower `MAX_HISTORY_LOG` and `MAX_HISTORY_ROTATIONS`
      accountant_log:
        means: '`Accountantnew.log`'
        do: Lower `MAX_ACCOUNTANT_DATABASE_SIZE`, the size at which it is compacted
      job_queue_log:
        means: '`job_queue.log`'
        do: Lower `QUEUE_CLEAN_INTERVAL`. Never delete the file
      quarantine:
        means: Spool leftovers that this collection keeps restorable
        do: Purge with `condor_quarantine`, or lower `condor_cleanup_quarantine`
      spooled_files:
        means: Jobs' files in `SPOOL`
        do: '`remediate` clears those that no queued job owns'
      sandboxes:
        means: Jobs' directories in `EXECUTE`
        do: '`remediate` clears dead ones'
      other_files:
        means: Anything else in these directories
        do: Find out who put it there
      elsewhere:
        means: The rest of the file system, and files that are deleted but still open
        do: The evidence has a command that lists each
      unmeasured:
        means: The rest, when time ran out or access was refused
        do: The evidence has a command that lists the largest directories
  tracking:
    is: Process tracking that is missing or unsafe
    page: no-tracking.md
    advice:
      no_tracking:
        means: >-
          No cgroup, pid namespace, tracking group or dedicated account is in force, so a process that leaves its parent
          and drops its environment outlives its job. The evidence says why a configured method does not work
        do: >-
          Run `configure` with the method in `details.condor_configure_tracking`. That is `auto`. Where jobs cannot have
          pid namespaces it is `gid`, or `dedicated_accounts` if cgroups work there and a hook turns them off
      unsafe_dedication:
        means: >-
          `EXECUTE_LOGIN_IS_DEDICATED` or `DEDICATED_EXECUTE_ACCOUNT_REGEXP` covers an account that is shared, or jobs
          can run as their owner, or the pattern does not compile
        do: >-
          `condor_config_val -v KNOB` shows the file and line. Remove the setting, or give each slot its own account
          with `condor_configure_tracking=dedicated_accounts`
      gid_tracking_broken:
        means: >-
          `USE_GID_PROCESS_TRACKING` is set where cgroups work, or without a range, or without the restart that it
          needs. No job can start
        do: >-
          Remove the setting. If `configure` made it, `condor_configure_tracking=auto` does that where cgroups work.
          Elsewhere you can complete it, with `condor_configure_tracking=gid` and `condor_configure_restart=drain`
    unknown:
      no_answer: The configuration or the startd's process could not be read
  exit_hook:
    is: An exit hook that loses its work
    page: exit-hooks.md
    advice:
      path_refused:
        means: >-
          The path is relative, missing or not executable, or the file or its directory is world-writable. No job that
          would use the hook starts
        do: >-
          Install the hook with mode 755, owned by root, below directories that everyone may enter and only root may
          write
      not_runnable:
        means: >-
          HTCondor accepts the path, but the job's user cannot run it: the mode of the file or a directory, a `noexec`
          mount, a missing interpreter, Windows line ends, or no `#!`. The job stays running in its slot
        do: >-
          Install the hook with mode 755, owned by root, below directories that everyone may enter and only root may
          write
      cut_short:
        means: "`KILLING_TIMEOUT` is below the hook's own time limit, so an eviction kills the hook early"
        do: Set `condor_configure_hook_timeout`
      empty_job_ad:
        means: >-
          The script redirects both of its outputs before it reads standard input. The starter then does not send the
          ad, and the hook waits until it is killed
        do: Begin the hook with `ad=$(cat)`, or set `condor_configure_hook_wrapper`
      jobs_rerun:
        means: On this release a starter whose hook returns ends during the output transfer, and the job runs again
        do: Remove the hook, or run a release that is not affected
    unknown:
      no_answer: The configuration or the hook's file could not be read in time
  false_suspension:
    is: Jobs suspended for load that is not the owner's
    page: false-suspension.md
    advice:
      policy_depends_on_load:
        means: >-
          `START`, `SUSPEND`, `WANT_SUSPEND`, `CONTINUE`, `PREEMPT` or `KILL` leads to a load average. `details.chains`
          has the references, such as `SUSPEND -> Hot -> Foreign -> TotalLoadAvg`
        do: On dedicated nodes, take load out of the policy
      load_from_orphans:
        means: Jobs are being suspended, and load comes from processes that outlived their job or their slot
        do: '`remediate` ends them. A stranded starter goes only if `condor_cleanup_clear` names its kind'
      load_from_escaped_children:
        means: >-
          Jobs are being suspended, and load comes from processes that escaped from a job that is still running. They
          count against that very job
        do: Switch on process tracking, which keeps them with their job
      load_from_other_work:
        means: Jobs are being suspended, and load comes from work that no slot started
        do: Nothing, if the policy is meant to give way to it
      load_unexplained:
        means: >-
          Jobs are being suspended, and no lasting process accounts for half of the load or more. HTCondor miscounts a
          job's short-lived children, and a container sees the load of its whole machine. Work that ended in the last
          minutes looks the same
        do: Take load out of the policy
    unknown:
      no_answer: The slots or the processes could not be read
  log_fault:
    is: Known faults in the daemons' logs
    page: log-faults.md
    kept:
      group_skip_ended: The negotiator skipped a group below its quota, but has stopped, or no ghost is left to cause it
    unknown:
      no_log_file:
        means: The daemon logs to syslog or to no file
        do: Save its messages and give `paths`
      unknown_format:
        means: No line at the start of the file has a known time
        do: Set `time_format`
      not_a_daemon_log: It is a job's event log, or the job queue's or the accountant's log
      unreadable: The file could not be read
      no_answer: The configuration could not be read, or a file not in time
others:
  verdict:
    leak: It is proved, and may be cleared
    advice: A person must act
    unknown: It could not be told, and is not to be taken for clean
    kept: It looked like a leak and is not, or it is excluded or too young
  outcome:
    none: Nothing was to be done, as in an audit
    would_clear: 'In check mode: a real run would clear it'
    cleared: It is gone, and that was confirmed
    held_back: It is proved, but a budget, a plan or another rule stopped the clearing
    failed: Clearing it did not work, and the run fails
  exemption:
    in_use: It spared something in this run
    unmatched:
      means: It spared nothing among this run's hosts and kinds
      do: Check its spelling, or remove it
    expired:
      means: Its last day has passed, and it protects nothing
      do: Remove or extend it
  trend:
    new: It is reported for the first time
    persisting: '"As before" on the page: the same thing as in the last report. `first_seen` says since when'
    recurring: >-
      "Came back" on the page: another thing with the host, kind, reason and owner of one in the last report, or of the
      14 days before it
    gone: 'In `trend.gone`: a leak or advice that the last run left, and that this run looked for and did not find'
    unverified: >-
      In `trend.unverified`, and "not looked for" on the page: it is absent, but its host or kind was not checked, gave
      no answer, or has a capped list. It is remembered for 14 days
  self_check:
    junctions: A junction is removed and its target stays, also one that makes a loop or that nobody may list
    symbolic_links: A symbolic link is removed and its target stays
    hard_links: A read-only file's other name keeps its attributes
    odd_names: Long paths, `nul`, trailing dots and spaces, and hidden and system files go
    acls: ACLs are read as they are, and the backup privileges get past one that shuts administrators out
    locks: A locked folder is left whole. A virus scanner shows as extra attempts
    lock_holders: Windows names the program that holds a lock
    profile_list: The real keys, hives and accounts can be read, in the host's language. This changes nothing
    process_owners: The real processes and their owners can be read. This changes nothing
    starter_accounts: A real starter's arguments tell which account it uses. It needs a running job, and changes nothing
    clashing_names: >-
      With `condor_self_check_make_account`: the folder that Windows gives when the name is taken is recognised
    loaded_profile: 'With `condor_self_check_make_account`: a hive that is open is not unloaded, and its profile stays'
    left_hive: 'With `condor_self_check_make_account`: a hive that nobody unloads goes, with its profile'
    delete_profile: >-
      With `condor_self_check_make_account`: an idle profile goes by the real `DeleteProfileW`. It needs a moment without jobs
    second_account: >-
      With `condor_self_check_make_account`: the account's process is seen to be its own, and can be ended
    scratch_removed: The scratch folder is gone again
    account_removed: 'With `condor_self_check_make_account`: the account and its profile are gone again'
