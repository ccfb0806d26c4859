---
# The first and the last play have one host, so the cost on the controller hardly grows with the inventory.
- name: Screen an HTCondor pool from one of its hosts
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', only_one=true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars: {__condor_triage: true}
  tasks:
    - name: Check the settings and choose the hosts that screen the pool  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: choose_triage_hosts
      delegate_to: localhost
      vars: {ansible_become: false}
      register: __condor_cleanup
      run_once: true

    - name: Ask the collector and each schedd once  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: screen_pool
        arguments: {host: "{{ __condor_host }}"}
      delegate_to: "{{ __condor_host }}"
      loop: "{{ __condor_cleanup.hosts }}"
      loop_control: {loop_var: __condor_host}
      run_once: true

    - name: Choose the hosts to look at
      ansible.builtin.import_tasks: tasks/choose_visits.yml

- name: Prove the suspects
  hosts: "{{ '__condor_suspects' if '__condor_suspects' in groups else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars: {__condor_triage: true}
  tasks:
    - name: Visit each
      ansible.builtin.import_tasks: tasks/visit.yml

- name: Report
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', only_one=true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars: {__condor_triage: true}
  tasks:
    - name: List the suspects that no host has looked at  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: collect_visits
      delegate_to: localhost
      vars: {ansible_become: false}
      run_once: true

    - name: Count the leaks, and report
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_cleanup
        tasks_from: conclude
        rolespec_validate: false
