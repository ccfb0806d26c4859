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
repository: ""
dependencies: {}
build_ignore:
  - .*
  - "*.tar.gz"
  - benchmarks
  - condor-report
  - extensions
  - pyproject.toml
  - scripts
  - tests
