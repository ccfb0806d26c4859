---
- name: Find leaks
  ansible.builtin.import_tasks: find.yml

- name: Count them, and report
  ansible.builtin.import_tasks: conclude.yml
