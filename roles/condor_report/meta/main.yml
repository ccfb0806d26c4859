---
galaxy_info:
  author: The poolkeeper.htcondor maintainers
  description: Renders, merges and delivers the reports of an HTCondor pool
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
