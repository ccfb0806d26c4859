---
- name: Count the leaks against the pool's budgets  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: choose_leaks
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup
  run_once: true

- name: Report
  ansible.builtin.import_tasks: report.yml
