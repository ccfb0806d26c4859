---
- name: Check, write and activate the configuration
  poolkeeper.htcondor.condor_internal_step:
    step: configure
