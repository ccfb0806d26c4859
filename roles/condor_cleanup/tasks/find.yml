---
# A host that fails or is out of reach stays in the play, so that the report can name it.
- name: Survey each host
  poolkeeper.htcondor.condor_cleanup_step:
    step: survey
  register: __condor_cleanup_survey
  ignore_errors: true
  ignore_unreachable: true

# The controller's steps are delegated, or Ansible would set up the first host's connection for them, which can fail.
# They need no `become`, and the inventory's password for it may be defined only for its own hosts.
- name: Check the settings and choose who asks the pool  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: choose_askers
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup_askers
  run_once: true

- name: Ask each schedd and the collector once  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: ask
    pool: "{{ item.pool }}"
    for_the_pool: "{{ item.for_the_pool }}"
    # Inside a loop, the registered variable holds the result of the item before.
    settled_pool: "{{ __condor_cleanup_answers.settled_pool | default(omit) }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __condor_cleanup_askers.askers | default([]) }}"
  loop_control:
    label: "{{ item.pool }}"
  register: __condor_cleanup_answers
  run_once: true

- name: Choose the hosts with suspects  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: choose_suspects
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup_suspects
  run_once: true

# If a condition on the role has skipped the steps that run once, this fails and says so.
- name: Prove the suspects on their own host
  poolkeeper.htcondor.condor_cleanup_step:
    step: prove
  when: __condor_cleanup_suspects is skipped or inventory_hostname in __condor_cleanup_suspects.hosts
  register: __condor_cleanup_proof
  ignore_errors: "{{ __condor_cleanup_suspects is not skipped }}"
  ignore_unreachable: true
