---
- name: Choose the hosts with suspects  # noqa: run-once[task]
  poolkeeper.htcondor.condor_internal_step:
    step: choose_visits
  delegate_to: localhost
  vars: {ansible_become: false}
  register: __condor_cleanup
  run_once: true

- name: Group them  # noqa: run-once[task]
  ansible.builtin.add_host:
    name: "{{ item }}"
    groups: __condor_suspects
    __condor_route: "{{ __condor_cleanup.routes[item] }}"
  loop: "{{ __condor_cleanup.routes | list }}"
  delegate_to: localhost
  vars: {ansible_become: false}
  changed_when: false
  run_once: true
