---
- name: Clean the pool with the role, as a site's own playbook would
  hosts: all
  gather_facts: false
  roles:
    - role: poolkeeper.htcondor.condor_cleanup
      vars:
        condor_cleanup_min_age: 0
        condor_cleanup_confirm_delay: 2s
        condor_cleanup_orphan_proc_grace: 2s
