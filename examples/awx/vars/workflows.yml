---
# Slices leave their reports in one folder, and a further job merges and delivers them.
condor_awx_merges: "{{ 'condor_report_slices_dir' in condor_awx_settings }}"

condor_awx_workflows:
  - name: audit
    description: Find and report leaks
    nodes:
      - {name: audit, template: audit, report: report}
      - {name: report, template: report}
  - name: remediate
    description: Clear proved leaks, within the budgets
    nodes:
      - {name: remediate, template: remediate, report: report}
      - {name: report, template: report}
  - name: approval
    description: Audit, wait for a person, then clear what the audit found
    nodes:
      - {name: audit, template: audit, next: approve, report: report-audit}
      - {name: report-audit, template: report}
      - name: approve
        next: apply
        approval:
          name: Clear what the audit found?
          description: Read the audit's report first. Approving lifts the budgets for every leak that it found.
          timeout: 72000  # 20 hours: the plan ends after 24
      - {name: apply, template: apply, report: report-apply}
      - {name: report-apply, template: report}
  - name: triage
    description: Find ghosts from one host, and clear them within the budgets
    nodes:
      - {name: triage, template: triage, next: apply-triage}
      - {name: apply-triage, template: apply-triage}
