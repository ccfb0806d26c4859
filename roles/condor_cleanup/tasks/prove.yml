---
# If a condition on the role has skipped the steps that run once, this fails and says so.
- name: Prove the suspects on their own host  # noqa: ignore-errors
  poolkeeper.htcondor.condor_internal_step:
    step: "{{ __condor_leg.step }}"
  delegate_to: "{{ __condor_leg.host | default(omit) }}"
  loop: "{{ [{'step': 'prove'}] if __condor_cleanup is skipped else __condor_cleanup.routes[inventory_hostname] }}"
  loop_control: {loop_var: __condor_leg, label: "{{ __condor_leg.step }}"}
  ignore_errors: "{{ __condor_cleanup is not skipped }}"
  ignore_unreachable: true
