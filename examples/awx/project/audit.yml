---
- name: Audit the pool
  ansible.builtin.import_playbook: poolkeeper.htcondor.audit
