---
- name: Try the Windows cleaners in a scratch folder
  hosts: "{{ lookup('poolkeeper.htcondor.condor_hosts', check_names=true) }}"
  gather_facts: false
  tasks:
    # A failure is passed on by the last task, once the results are out.
    - name: Run the checks
      poolkeeper.htcondor.win_condor_self_check:
        scratch_dir: "{{ condor_self_check_dir | default(omit, true) }}"
        make_account: "{{ condor_self_check_make_account | default(omit, true) }}"
        config_file: "{{ condor_config_file | default(omit, true) }}"
        bin_dir: "{{ condor_bin_dir | default(omit, true) }}"
      register: __condor_self_check
      failed_when: __condor_self_check.checks is undefined

    - name: Show the results
      ansible.builtin.debug:
        msg:
          windows: "{{ __condor_self_check.windows }}"
          powershell: "{{ __condor_self_check.powershell }}"
          language: "{{ __condor_self_check.language }}"
          checks: "{{ __condor_self_check.checks }}"

    - name: Fail if a check did
      ansible.builtin.fail:
        msg: "{{ __condor_self_check.msg }}"
      when: __condor_self_check.msg is defined
