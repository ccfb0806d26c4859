---
requires_ansible: ">=2.16.0"
action_groups:
  condor:
    - condor_config
    - condor_execute_gc
    - condor_facts
    - condor_ghost_slots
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
    condor_config: &explains_an_old_python
      action_plugin: poolkeeper.htcondor.condor_module
    condor_execute_gc: *explains_an_old_python
    condor_facts: *explains_an_old_python
    condor_ghost_slots: *explains_an_old_python
    condor_log_info: *explains_an_old_python
    condor_orphan_procs: *explains_an_old_python
    condor_quarantine: *explains_an_old_python
    condor_spool_gc: *explains_an_old_python
