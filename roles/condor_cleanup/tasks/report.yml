---
- name: Report  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: report
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup
  run_once: true

- name: Give the play its summary  # noqa: run-once[task]
  ansible.builtin.set_fact:
    condor_cleanup_summary: "{{ __condor_cleanup.summary }}"
  delegate_to: localhost
  vars: {ansible_become: false}
  run_once: true

- name: Deliver the report
  ansible.builtin.import_role:
    name: poolkeeper.htcondor.condor_report
    tasks_from: deliver
    rolespec_validate: false  # checked before anything was cleared
  when: __condor_cleanup.is_final  # with `serial`, only after the batch that ends the play

- name: Fail, now that the report is out  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __condor_cleanup.failure }}"
  when: __condor_cleanup.failure is truthy
  delegate_to: localhost
  vars: {ansible_become: false}
  run_once: true
