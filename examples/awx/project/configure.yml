---
- name: Configure the pool
  ansible.builtin.import_playbook: poolkeeper.htcondor.configure
