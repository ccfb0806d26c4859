---
- name: Clean an HTCondor pool
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', follow_plan=true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars: {__condor_follows_plan: true}
  tasks:
    - name: Find, clear and report leaks
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_cleanup
        tasks_from: main
        rolespec_validate: false  # the survey checks the same variables, without a task on every host
