---
- name: Let each host look for its own leaks between runs
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', check_names=true) }}"
  gather_facts: false
  tasks:
    - name: Install or remove the check
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_watch
        rolespec_validate: false  # its task checks the same variables
