---
- name: Make the pool leak
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Provoke leaks beside healthy jobs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, testpool, provoke]
        chdir: "{{ playbook_dir }}/../../../tests"
      changed_when: true
