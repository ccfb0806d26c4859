---
namespace: poolkeeper
name: htcondor
version: 0.2.0
readme: README.md
description: Finds what HTCondor pools leak and cleans it up without hurting a healthy job
authors:
  - The poolkeeper.htcondor maintainers
license:
  - GPL-3.0-or-later
tags:
  - htcondor
  - hpc
  - infrastructure
  - linux
  - windows
# The release workflow puts the real address here.
repository: https://example.org/poolkeeper/htcondor
issues: https://example.org/poolkeeper/htcondor/issues
dependencies: {}
build_ignore:
  - .*
  - "*.tar.gz"
  - benchmarks
  - condor-report
  - extensions
  - pyproject.toml
  - scripts
  - tests/[!c]*  # all but config.yml, which tells ansible-test the oldest Python
  - tests/code*
