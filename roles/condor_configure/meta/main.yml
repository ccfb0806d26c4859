---
galaxy_info:
  author: The poolkeeper.htcondor maintainers
  description: Enforces the HTCondor configuration that prevents leaks
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
