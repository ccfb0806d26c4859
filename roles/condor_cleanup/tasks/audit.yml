---
- name: Find leaks
  ansible.builtin.import_tasks: find.yml

- name: Weigh the leaks  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: gate
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup_gate
  run_once: true

- name: Report
  ansible.builtin.import_tasks: report.yml
