---
# `__condor_configure.wishes` holds the role's variables, checked, under the names of the module condor_setup's options.
- name: Say that the host is left as it is
  ansible.builtin.debug:
    msg: Windows hosts are not configured.
