---
- name: Clean the pool
  ansible.builtin.import_playbook: poolkeeper.htcondor.remediate
