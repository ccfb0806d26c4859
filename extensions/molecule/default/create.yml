---
- name: Start the test pool
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the containers and their daemons
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, testpool, create]
        chdir: "{{ playbook_dir }}/../../../tests"
      changed_when: true
