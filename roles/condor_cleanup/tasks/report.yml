---
- name: Report  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: report
  register: __condor_cleanup_report
  run_once: true

- name: Deliver the report
  ansible.builtin.import_role:
    name: poolkeeper.htcondor.condor_report
    tasks_from: deliver
    rolespec_validate: false  # checked before anything was cleared
  # With `serial`, only after the batch that ends the play.
  when: ansible_play_hosts[-1] in ansible_play_batch or __condor_cleanup_report.failure is truthy

- name: Fail, now that the report is out  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __condor_cleanup_report.failure }}"
  when: __condor_cleanup_report.failure is truthy
  run_once: true
