---
# Lists, mappings and flags are `raw`: the role reads them itself, so that the strings of `-e` and surveys work.
argument_specs:
  main:
    short_description: Enforce the configuration that prevents leaks
    description:
      - Checks the whole pending configuration, writes one file, reconfigures, and rolls back if a daemon suffers.
      - The file holds what the variables say now. Only the tracking method stays when its variable is left out.
      - Needs root on the hosts. The role changes every host of the batch at once; the playbook C(configure) rolls out.
    options: &options
      condor_configure_tracking:
        description: >-
          How HTCondor follows a job's processes. V(auto), V(cgroup), V(pid_namespace), V(gid) or
          V(dedicated_accounts). V(none) leaves it as it is.
        type: str
        default: none
      condor_configure_tracking_gids:
        description: For V(gid), a range of group ids that nothing else on the host uses.
        type: str
        default: 90000-90999
      condor_configure_account_prefix:
        description: For V(dedicated_accounts), what stands before the slot's name in the name of a new account.
        type: str
        default: condor-
      condor_configure_allow_account_change:
        description: >-
          Consent to V(dedicated_accounts) where jobs can now run as their owners. They lose access to their owners'
          files on shared file systems.
        type: raw
        default: false
      condor_configure_execute_login_is_dedicated:
        description: >-
          Enforces C(EXECUTE_LOGIN_IS_DEDICATED). True is refused unless each slot has its own account and jobs cannot
          run as their owner. False overrides a site's true. By default it is left alone.
        type: raw
      condor_configure_debug:
        description: Debug profiles, as a list or with commas, of V(load), V(tracking), V(profiles), V(hooks), V(spool).
        type: raw
        default: none
      condor_configure_debug_flags:
        description: Further debug flags by daemon, as a mapping or as V(startd=D_COMMAND). They follow the site's own.
        type: raw
      condor_configure_debug_log_size:
        description: The size at which the log of a daemon with added flags is rotated.
        type: str
        default: 20MB
      condor_configure_preen_interval:
        description: How often C(condor_preen) runs. A duration such as V(12h).
        type: str
      condor_configure_preen_args:
        description: Its arguments. V(-m) reports by mail, and V(-r) removes.
        type: str
      condor_configure_preen_admin:
        description: Who gets its mail.
        type: str
      condor_configure_protect_quarantine:
        description: Where C(condor_preen) would delete the spool quarantine, adds that to C(VALID_SPOOL_FILES).
        type: raw
        default: true
      condor_configure_hook_timeout:
        description: >-
          How long each job exit hook may take, however the job ends. It is not raised on releases where that would
          make finished jobs run again.
        type: str
      condor_configure_hook_wrapper:
        description: >-
          Puts a wrapper that saves the job ad first around each job exit hook, except on releases where that would
          make finished jobs run again.
        type: raw
        default: false
      condor_configure_settings:
        description: Further knobs, as a mapping, as JSON, or as lines of C(NAME = value).
        type: raw
      condor_configure_state:
        description: V(present), or V(absent) to remove the file and the wrappers, whatever the other variables say.
        type: str
        default: present
      condor_configure_restart:
        description: >-
          V(never) refuses a change that needs a restart. V(drain) lets the running jobs finish, starts no new ones,
          and then restarts HTCondor.
        type: str
        default: never
      condor_configure_drain_timeout:
        description: How long to wait for the running jobs. If they outlast it, nothing is written and the host fails.
        type: str
        default: 1h
      condor_configure_trial_job:
        description: >-
          Whether each Linux execute point first runs one trivial job under the new configuration, and refuses a change
          that keeps it from starting.
        type: raw
        default: true
      condor_configure_timeout:
        description: How long one of HTCondor's programs may take, and how long daemons may take to show a change.
        type: str
        default: 60s
      condor_configure_file_name:
        description: The name of the file in C(LOCAL_CONFIG_DIR).
        type: str
        default: 99-poolkeeper.conf
      condor_configure_batch_size:
        description: For the playbook, the number or percentage of hosts that are changed at once after the first.
        type: str
        default: 10%
      condor_config_file:
        description: HTCondor's main configuration file, where its programs do not find it themselves.
        type: path
      condor_bin_dir:
        description: The folder of HTCondor's programs, where they are not in E(PATH).
        type: path
  plan:
    short_description: Make every check, change nothing, and group the hosts that need a change
    description:
      - The first play of the playbook C(configure). In check mode it shows the drift.
    options: *options
