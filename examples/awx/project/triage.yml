---
- name: Triage the pool
  ansible.builtin.import_playbook: poolkeeper.htcondor.triage
