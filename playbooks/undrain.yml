---
- name: Let nodes that remediate has drained take jobs again
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', check_names=true) }}"
  gather_facts: false
  tasks:
    - name: Find out whether this node is drained
      poolkeeper.htcondor.condor_internal_step:
        step: inspect
      register: __condor_undrain

    - name: Remove the file that drains it
      poolkeeper.htcondor.condor_config:
        name: 99-poolkeeper_drained.conf
        state: absent
        config_file: "{{ condor_config_file | default(omit, true) }}"
        bin_dir: "{{ condor_bin_dir | default(omit, true) }}"
      when: __condor_undrain.is_drained
