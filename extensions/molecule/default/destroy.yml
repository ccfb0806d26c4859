---
- name: Remove the test pool
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the containers and their network
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, testpool, destroy]
        chdir: "{{ playbook_dir }}/../../../tests"
      changed_when: true
