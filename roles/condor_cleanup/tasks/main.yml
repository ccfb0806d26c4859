---
- name: Find leaks
  ansible.builtin.import_tasks: find.yml

- name: Choose the hosts to clear  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: gate
    clearing: true
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup_gate
  run_once: true

# A failure here is in the report, which then fails the play.
- name: Clear the leaks
  poolkeeper.htcondor.condor_cleanup_step:
    step: clear
  when: inventory_hostname in __condor_cleanup_gate.hosts
  register: __condor_cleanup_clearing
  ignore_errors: true
  ignore_unreachable: true

- name: Report
  ansible.builtin.import_tasks: report.yml
