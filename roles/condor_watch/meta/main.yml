---
galaxy_info:
  author: The poolkeeper.htcondor maintainers
  description: Lets each HTCondor host look for its own leaks between runs
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
