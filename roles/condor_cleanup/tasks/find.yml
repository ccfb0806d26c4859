---
# A host that fails or is out of reach stays in the play, so that the report can name it.
- name: Survey each host
  poolkeeper.htcondor.condor_cleanup_step:
    step: survey
  register: __condor_cleanup_survey
  ignore_errors: true
  ignore_unreachable: true

- name: Check the settings and choose who asks the pool  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: choose_askers
  register: __condor_cleanup_askers
  run_once: true

- name: Ask each schedd and the collector once  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: ask
    pool: "{{ item.pool }}"
    # Inside a loop, the registered variable holds the result of the item before.
    settled_pool: "{{ __condor_cleanup_answers.settled_pool | default(omit) }}"
  delegate_to: "{{ item.host }}"
  loop: "{{ __condor_cleanup_askers.askers }}"
  loop_control:
    label: "{{ item.pool }}"
  register: __condor_cleanup_answers
  run_once: true

- name: Choose the hosts with suspects  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: choose_suspects
  register: __condor_cleanup_suspects
  run_once: true

- name: Prove the suspects on their own host
  poolkeeper.htcondor.condor_cleanup_step:
    step: prove
  when: inventory_hostname in __condor_cleanup_suspects.hosts
  register: __condor_cleanup_proof
  ignore_errors: true
  ignore_unreachable: true
