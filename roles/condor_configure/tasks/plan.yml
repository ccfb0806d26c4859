---
- name: Check the pending configuration
  poolkeeper.htcondor.condor_internal_step:
    step: check_configuration
  register: __condor_configure

- name: Note the hosts that need a change
  ansible.builtin.group_by:
    key: "{{ __condor_configure.group }}"
  when: __condor_configure.group | default('') is truthy
  changed_when: false
