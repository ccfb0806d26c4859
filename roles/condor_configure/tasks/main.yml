---
- name: Check, write and activate the configuration
  poolkeeper.htcondor.condor_configure_step:
    step: apply
  register: __condor_configure
