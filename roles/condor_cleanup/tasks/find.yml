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

# Included, since Ansible takes three times as long to skip an empty loop, and most hosts skip this.
- name: Turn to the hosts with suspects
  ansible.builtin.include_tasks: prove.yml
  when: __condor_cleanup.get('skipped') or inventory_hostname in __condor_cleanup.get('routes', [])
