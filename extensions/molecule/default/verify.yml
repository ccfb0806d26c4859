---
- name: Ask the hosts themselves what is left
  hosts: all
  gather_facts: false
  vars:
    probes: "{{ lookup('ansible.builtin.file', inventory_dir ~ '/probes.json') | from_json }}"
  tasks:
    - name: Check that each leak is gone and each look-alike is there
      ansible.builtin.command:
        argv: [sh, -c, "{{ item.command }}"]
      loop: "{{ probes | selectattr('host', 'eq', inventory_hostname) }}"
      loop_control:
        label: "{{ item.name }}"
      register: probed
      changed_when: false
      failed_when: (probed.rc == 0) != item.survives
