---
# A survey's default would override the site's own setting in every scheduled job, so only one question has one.
condor_awx_scope_questions:
  - variable: condor_cleanup_kinds
    question_name: Kinds of leak
    question_description: With commas, such as ghost_slot,spool. By default all.
    type: text
    required: false
  - variable: condor_cleanup_min_age
    question_name: Minimum age
    question_description: Such as 30m, 12h or 7d. By default each kind has its own.
    type: text
    required: false

condor_awx_budget_question:
  variable: condor_cleanup_ignore_budgets
  question_name: Lift the budgets
  question_description: Only when you know why so much has leaked at once.
  type: multiplechoice
  choices: ["false", "true"]
  default: "false"
  required: false

condor_awx_templates:
  - name: audit
    description: Find and report leaks, and change nothing
    playbook: audit.yml
    job_type: check
    survey: "{{ condor_awx_scope_questions }}"
  - name: remediate
    description: Clear proved leaks, within the budgets
    playbook: remediate.yml
    job_type: run
    survey: "{{ condor_awx_scope_questions + [condor_awx_budget_question] }}"
  - name: apply
    description: Clear at most what the audit before it in a workflow found
    playbook: remediate.yml
    job_type: run
    variables:
      condor_cleanup_plan_from_artifacts: true
  - name: triage
    description: Find ghosts from one host, and change nothing
    playbook: triage.yml
    job_type: check
    slices: 1
  - name: apply-triage
    description: Clear what the triage before it in a workflow proved, within the budgets
    playbook: remediate.yml
    job_type: run
    slices: 1
    variables:
      condor_cleanup_kinds: ghost_slot,dead_node,removed_job
      condor_cleanup_plan_from_artifacts: true
      condor_cleanup_plan_lifts_budgets: false
  - name: report
    description: Merge and deliver the reports that slices have left
    playbook: report.yml
    job_type: run
    slices: 1
  - name: configure
    description: Enforce the configuration that prevents leaks
    playbook: configure.yml
    job_type: run
    diff_mode: true
    slices: 1  # it checks every host, and tries one, before it changes the rest
    survey:
      - variable: condor_configure_tracking
        question_name: Process tracking
        type: multiplechoice
        choices: [none, auto, cgroup, pid_namespace, gid, dedicated_accounts]
        required: false
      - variable: condor_configure_debug
        question_name: Debug profiles
        type: multiselect
        choices: [load, tracking, profiles, hooks, spool]
        required: false
