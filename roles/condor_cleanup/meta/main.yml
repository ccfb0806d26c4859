---
galaxy_info:
  author: The poolkeeper.htcondor maintainers
  description: Finds what an HTCondor pool leaks, and clears what can be proved
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
