---
- name: Deliver the report from the controller  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: deliver
    arguments: {folder: "{{ __condor_cleanup.folder | default('') }}"}
  when: condor_report_host | default('', true) | trim is falsy
  delegate_to: localhost
  vars: {ansible_become: false}  # the inventory's password may be defined only for its own hosts
  check_mode: false
  run_once: true

- name: Deliver the report to its host  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: deliver
    arguments: {folder: "{{ __condor_cleanup.folder | default('') }}"}
  when: condor_report_host | default('', true) | trim is truthy
  delegate_to: "{{ condor_report_host | default('', true) | trim or 'localhost' }}"
  check_mode: false
  run_once: true
