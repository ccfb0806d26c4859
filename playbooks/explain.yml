---
# The steps share their state with those of triage, and as there the first and the last play have one host.
- name: Find a job, a slot, a user or a group in an HTCondor pool
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', only_one=true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars: {__condor_triage: true}
  tasks:
    - name: Check the settings and choose the hosts that ask the pool  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: choose_explaining_hosts
      delegate_to: localhost
      vars: {ansible_become: false}
      register: __condor_cleanup
      run_once: true

    - name: Ask the collector and the schedds where it is  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: locate
        arguments: {host: "{{ item }}"}
      delegate_to: "{{ item }}"
      loop: "{{ __condor_cleanup.hosts }}"
      run_once: true

    - name: Choose the hosts to look at
      ansible.builtin.import_tasks: tasks/choose_visits.yml

- name: Look at those hosts
  hosts: "{{ '__condor_suspects' if '__condor_suspects' in groups else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __condor_triage: true
    condor_cleanup_max_findings: 10000  # so that the leaks of others do not crowd out those that are asked about
  tasks:
    - name: Visit each
      ansible.builtin.import_tasks: tasks/visit.yml

- name: Explain
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', only_one=true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars: {__condor_triage: true}
  tasks:
    - name: Say what is wrong, and what mends it  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: explain
      delegate_to: localhost
      vars: {ansible_become: false}
      run_once: true
