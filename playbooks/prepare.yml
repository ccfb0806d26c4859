---
- name: Install psutil on HTCondor hosts that lack it
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', check_names=true) }}"
  gather_facts: false
  tasks:
    - name: Find out whether psutil is needed, and on EL8 install it with Python 3.9
      poolkeeper.htcondor.condor_internal_step:
        step: prepare
      register: __condor_prepare

    - name: Install the distribution's psutil
      ansible.builtin.package:
        name: python3-psutil
        state: present
      when: __condor_prepare.needs_package
