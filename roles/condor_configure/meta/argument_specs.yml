---
# Written by scripts/reference, from the options' definitions.
# Lists, numbers and flags are `raw`: the role reads them itself, so that `-e` and surveys work.
argument_specs:
  main:
    short_description: Enforce the configuration that prevents leaks
    description:
      - Checks the whole pending configuration, writes one file, reconfigures, and rolls back
        if a daemon suffers.
      - The file holds what the variables say now. Only the tracking method stays when its variable
        is left out.
      - Needs root on the hosts. The role changes every host of the batch at once; the playbook
        C(configure) rolls out.
    options: &id001
      condor_configure_tracking:
        description: How HTCondor follows a job's processes; C(docs/configure.md) has the side
          effects of each method. V(none) leaves it as it is, also where an earlier run set it.
          V(auto) keeps cgroups where they are in force, and otherwise takes V(pid_namespace),
          or else the site's slot accounts if each slot has its own. V(gid) needs a restart. On
          Windows, V(dedicated_accounts) and V(auto) write C(DEDICATED_EXECUTE_ACCOUNT_REGEXP)
          for the accounts in C(SLOT<N>_USER); where that is unsafe, the first refuses and the
          second warns. That lets C(remediate) clear what escapes, but HTCondor itself cannot
          track those accounts. HTCondor's own Windows accounts are always dedicated and need
          nothing, and the other methods only give a warning there. One of V(none), V(auto), V(cgroup),
          V(pid_namespace), V(gid), V(dedicated_accounts).
        type: str
        default: none
      condor_configure_tracking_gids:
        description: For V(gid), a range of up to 10000 group ids from 1000 up. HTCondor kills
          any process that has one of them, so a range that a group, a process or C(/etc/subgid)
          uses is refused.
        type: str
        default: 90000-90999
      condor_configure_account_prefix:
        description: For V(dedicated_accounts), what stands before the slot's name in the name
          of a new account.
        type: str
        default: condor-
      condor_configure_allow_account_change:
        description: Consent to V(dedicated_accounts) where jobs can now run as their owners.
          They lose access to their owners' files on shared file systems.
        type: raw
        default: false
      condor_configure_execute_login_is_dedicated:
        description: Enforces C(EXECUTE_LOGIN_IS_DEDICATED). True is refused, on Windows too,
          unless each slot has its own account and jobs cannot run as their owner. False overrides
          a site's true. By default it is left alone.
        type: raw
      condor_configure_protect_quarantine:
        description: Where the spool quarantine cannot lie beside C(SPOOL), adds C(poolkeeper-quarantine)
          to C(VALID_SPOOL_FILES), so that C(condor_preen) spares it there. Without that it lies
          in C(lost+found), which is spared anyway.
        type: raw
        default: true
      condor_configure_hook_timeout:
        description: How long each job exit hook may take, however the job ends. C(KILLING_TIMEOUT)
          is raised to match, and the slot stays occupied meanwhile. From HTCondor 25.4 on, a
          hook's own limit is not raised, since that would make finished jobs run again. On Windows
          it only gives a warning. A duration such as V(90s), V(5m) or V(12h); a bare number is
          seconds.
        type: str
      condor_configure_hook_wrapper:
        description: Puts a wrapper that saves the job ad first around each job exit hook, for
          hooks that get an empty ad. From HTCondor 25.4 on, no hook is wrapped, since that would
          make finished jobs run again. On Windows it only gives a warning.
        type: raw
        default: false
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
      condor_configure_timeout:
        description: How long one of HTCondor's programs or a trial job may take, and how long
          daemons may take to show a change. A duration such as V(90s) or V(5m), up to a day;
          a bare number is seconds.
        type: str
        default: 60s
      condor_configure_settings:
        description: Further knobs, as a mapping, as JSON, or as lines of C(NAME = value). Write
          C($(NAME)) in a value to add to the site's own. Every user of the host can read them.
        type: raw
      condor_configure_state:
        description: V(absent) removes the file, the hook wrappers and the slot accounts, whatever
          the other variables say. One of V(present), V(absent).
        type: str
        default: present
      condor_configure_restart:
        description: What to do about a change that only a restart puts into force. V(never) fails
          and writes nothing. V(drain) lets the startd's jobs finish and starts no new ones, then
          writes the file and restarts HTCondor. It fails on a host whose schedd has running jobs.
          On Windows such a change is always refused while HTCondor runs, and written while it
          is stopped. One of V(never), V(drain).
        type: str
        default: never
      condor_configure_drain_timeout:
        description: How long to wait for the running jobs. If they outlast it, nothing is written
          and the host fails. The startd comes back by itself once they have ended. A duration
          such as V(90s), V(5m) or V(12h); a bare number is seconds.
        type: str
        default: 1h
      condor_configure_trial_job:
        description: Whether to run one trivial job under the new configuration before the file
          lands, on a Linux host with a running startd. The change is refused if that job starts
          without it and not with it. The job runs as C(nobody) under a starter of its own, and
          takes no slot. None runs in check mode, or when the file is removed. Turn it off if
          a new job wrapper or prepare hook accepts only real jobs.
        type: raw
        default: true
      condor_configure_file_name:
        description: The name of the file in C(LOCAL_CONFIG_DIR). Remove the file under its old
          name before changing this.
        type: str
        default: 99-poolkeeper.conf
      condor_configure_debug:
        description: Debug profiles, whose flags are added to the site's own. V(load) shows whose
          load it is, V(tracking) how process families are registered and killed, V(profiles)
          why a Windows profile was not deleted, V(hooks) hooks starting and timing out, and V(spool)
          spool directories being removed. To turn them off, leave this out.
        type: raw
        default: none
      condor_configure_debug_flags:
        description: Further debug flags by daemon, as a mapping or as V(startd=D_COMMAND). They
          follow the site's own.
        type: raw
      condor_configure_debug_log_size:
        description: The size at which the log of a daemon with added flags is rotated, from V(64KB)
          to V(10GB). Each slot has a starter log of that size.
        type: str
        default: 20MB
      condor_configure_preen_interval:
        description: 'C(PREEN_INTERVAL): how often C(condor_preen) runs. A duration such as V(90s),
          V(5m) or V(12h); a bare number is seconds.'
        type: str
      condor_configure_preen_args:
        description: 'C(PREEN_ARGS): the arguments of C(condor_preen). V(-m) reports by mail,
          and V(-r) removes.'
        type: str
      condor_configure_preen_admin:
        description: 'C(PREEN_ADMIN): who gets the mail of C(condor_preen).'
        type: str
      condor_configure_batch_size:
        description: For the playbook C(configure), the number or percentage of hosts that are
          changed at once after the first. Give it with C(-e), since a play does not see inventory
          variables.
        type: str
        default: 10%
      condor_configure_fail_on_drift:
        description: Whether the playbook C(configure) fails in check mode, after its summary,
          if any host differs.
        type: raw
        default: false
      condor_host_patience:
        description: How long a host may give no sign of life before it is given up. It is asked
          for one after each tenth of this time, and a module that has not been asked for seven
          tenths of it stops. Where a second login is impossible, set it to one and a half times
          the longest task. A duration such as V(90s) or V(5m), up to a day; a bare number is
          seconds.
        type: str
        default: 5m
  plan:
    short_description: Make every check, change nothing, and group the hosts that need a change
    description:
      - The first play of the playbook C(configure). In check mode it shows the drift.
    options: *id001
