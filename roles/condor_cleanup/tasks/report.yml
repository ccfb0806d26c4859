---
- name: Report  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: report
  register: __condor_cleanup_report
  run_once: true

- name: Fail, now that the report is out  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __condor_cleanup_report.failure }}"
  when: __condor_cleanup_report.failure is truthy
  run_once: true
