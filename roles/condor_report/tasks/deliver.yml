---
- name: Deliver the report  # noqa: run-once[task]
  poolkeeper.htcondor.condor_report_step:
    step: deliver
  delegate_to: "{{ condor_report_host | default('', true) | trim or 'localhost' }}"
  check_mode: false
  run_once: true
