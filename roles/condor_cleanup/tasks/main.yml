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

# A failure here is in the report, which then fails the play.
- name: Clear the leaks  # noqa: ignore-errors
  poolkeeper.htcondor.condor_internal_step:
    step: "{{ __condor_leg.step }}"
  delegate_to: "{{ __condor_leg.host | default(omit) }}"
  loop: "{{ __condor_cleanup.routes[inventory_hostname] | default([]) }}"
  loop_control: {loop_var: __condor_leg, label: "{{ __condor_leg.step }}"}
  ignore_errors: true
  ignore_unreachable: true

- name: Report
  ansible.builtin.import_tasks: report.yml
