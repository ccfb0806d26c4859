---
- name: Check, write and activate the configuration
  poolkeeper.htcondor.condor_configure_step:
    step: apply
  register: __condor_configure

- name: Configure a Windows host
  ansible.builtin.include_tasks: windows.yml
  when: __condor_configure.windows
