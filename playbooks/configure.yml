---
- name: Check every host before any is changed
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  max_fail_percentage: 0  # a refusal stops the run; a host that is out of reach does not
  tasks:
    - name: Check the pending configuration
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_configure
        tasks_from: plan
        rolespec_validate: false  # its first task checks the same variables
      ignore_errors: "{{ ansible_check_mode }}"  # then the last play fails, once its summary is out

# Each play takes only hosts that need a change, so that its first host is a real trial.
- name: Configure the execute points
  hosts:
    - "{{ condor_hosts | default('all', true) }}"
    - "{{ '&__condor_configure_execute' if '__condor_configure_execute' in groups else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  serial: [1, "{{ condor_configure_batch_size | default('10%', true) }}"]
  any_errors_fatal: true
  tasks:
    - name: Configure
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_configure
        rolespec_validate: false

- name: Configure the other Linux hosts
  hosts:
    - "{{ condor_hosts | default('all', true) }}"
    - "{{ '&__condor_configure_other' if '__condor_configure_other' in groups else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  serial: [1, "{{ condor_configure_batch_size | default('10%', true) }}"]
  any_errors_fatal: true
  tasks:
    - name: Configure
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_configure
        rolespec_validate: false

- name: Configure the Windows hosts
  hosts:
    - "{{ condor_hosts | default('all', true) }}"
    - "{{ '&__condor_configure_windows' if '__condor_configure_windows' in groups else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  serial: [1, "{{ condor_configure_batch_size | default('10%', true) }}"]
  any_errors_fatal: true
  tasks:
    - name: Configure
      ansible.builtin.import_role:
        name: poolkeeper.htcondor.condor_configure
        rolespec_validate: false

- name: Sum up the drift
  hosts: "{{ condor_hosts | default('all', true) if ansible_check_mode else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Report the drift  # noqa: run-once[task]
      poolkeeper.htcondor.condor_internal_step:
        step: report_drift
      delegate_to: localhost
      vars: {ansible_become: false}
      run_once: true
