---
- name: Render, merge and deliver saved reports
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the report
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_report
