---
requires_ansible: ">=2.16.0"
action_groups:
  condor:
    - condor_config
    - condor_execute_gc
    - condor_facts
    - condor_ghost_slots
    - condor_journal_info
    - condor_log_info
    - condor_orphan_procs
    - condor_quarantine
    - condor_spool_gc
    - win_condor_config
    - win_condor_facts
    - win_condor_orphan_procs
    - win_condor_profile
plugin_routing:
  modules:
    condor_config: &watched
      action_plugin: poolkeeper.htcondor.condor_internal_host
    condor_execute_gc: *watched
    condor_facts: *watched
    condor_ghost_slots: *watched
    condor_journal_info: *watched
    condor_log_info: *watched
    condor_orphan_procs: *watched
    condor_quarantine: *watched
    condor_spool_gc: *watched
    win_condor_facts: *watched
    win_condor_orphan_procs: *watched
    win_condor_profile: *watched
