---
# The run's state is in files (plugin_utils/_run/state.py). The registered variable only says whom a task is for.
# A host that fails or is out of reach stays in the play, so that the report can name it.
# Loops have variables of their own, since the caller's settings may be made of its `item`.
- name: Survey each host
  poolkeeper.htcondor.condor_internal_step:
    step: survey
  register: __condor_cleanup
  ignore_errors: true
  ignore_unreachable: true

# The controller's steps are delegated, or Ansible would set up the first host's connection for them, which can fail.
# They need no `become`, and the inventory's password for it may be defined only for its own hosts.
- name: Check the settings and choose the hosts that query each pool  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: choose_pool_hosts
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup
  run_once: true

- name: Ask each schedd and the collector once  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: query_pool
    arguments: {host: "{{ __condor_host }}"}
  delegate_to: "{{ __condor_host }}"
  loop: "{{ __condor_cleanup.hosts | default([]) }}"
  loop_control: {loop_var: __condor_host}
  run_once: true

- name: Choose the hosts with suspects  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: choose_suspects
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup
  run_once: true

# If a condition on the role has skipped the steps that run once, this fails and says so.
- name: Prove the suspects on their own host  # noqa: ignore-errors
  poolkeeper.htcondor.condor_internal_step:
    step: "{{ __condor_leg.step }}"
  delegate_to: "{{ __condor_leg.host | default(omit) }}"
  loop: >-
    {{ __condor_cleanup.routes[inventory_hostname]
       | default([{'step': 'prove'}] if __condor_cleanup is skipped else []) }}
  loop_control: {loop_var: __condor_leg, label: "{{ __condor_leg.step }}"}
  ignore_errors: "{{ __condor_cleanup is not skipped }}"
  ignore_unreachable: true
