---
requires_ansible: ">=2.16.0"
action_groups:
  condor:
    - condor_ghost_slots
    - condor_orphan_procs
    - condor_quarantine
    - condor_spool_gc
