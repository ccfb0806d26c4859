---
- name: Prove the suspects on their own host
  poolkeeper.htcondor.condor_internal_step:
    step: "{{ __condor_leg.step }}"
  delegate_to: "{{ __condor_leg.host | default(omit) }}"
  loop: "{{ __condor_route }}"
  loop_control: {loop_var: __condor_leg, label: "{{ __condor_leg.step }}"}
  ignore_errors: true  # noqa: ignore-errors
  ignore_unreachable: true
