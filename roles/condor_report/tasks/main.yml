---
- name: Make a report from saved ones, and deliver it  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: rebuild
    arguments:
      expected_hosts: >-
        {{ query('ansible.builtin.inventory_hostnames', condor_hosts | default('all', true))
           if condor_report_slices_dir | default('', true) else [] }}
  delegate_to: "{{ condor_report_host | default('', true) | trim or 'localhost' }}"
  check_mode: false
  run_once: true
