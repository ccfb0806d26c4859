---
# A failure here is in the report, which then fails the play.
- name: Clear the leaks  # noqa: ignore-errors
  poolkeeper.htcondor.condor_internal_step:
    step: "{{ __condor_leg.step }}"
  delegate_to: "{{ __condor_leg.host | default(omit) }}"
  loop: "{{ __condor_cleanup.routes[inventory_hostname] }}"
  loop_control: {loop_var: __condor_leg, label: "{{ __condor_leg.step }}"}
  ignore_errors: true
  ignore_unreachable: true
