---
- name: Install or remove the check
  poolkeeper.htcondor.condor_internal_step:
    step: watch
