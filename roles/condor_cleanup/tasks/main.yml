---
- name: Find leaks
  ansible.builtin.import_tasks: find.yml

- name: Choose the hosts to clear  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: choose_leaks
    arguments: {may_clear: true}
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup
  run_once: true

- name: Turn to the hosts to clear
  ansible.builtin.include_tasks: clear.yml
  when: inventory_hostname in __condor_cleanup.get('routes', [])

- name: Report
  ansible.builtin.import_tasks: report.yml
