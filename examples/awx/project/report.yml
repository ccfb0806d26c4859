---
- name: Merge and deliver the reports of slices
  ansible.builtin.import_playbook: poolkeeper.htcondor.report
