---
- name: Report  # noqa: run-once[task]
  poolkeeper.htcondor.condor_cleanup_step:
    step: report
  run_once: true
