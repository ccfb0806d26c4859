---
# Creates or updates everything in AWX. docs/awx.md explains the variables.
- name: Set up AWX to look after an HTCondor pool
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files:
    - vars/defaults.yml
    - vars/templates.yml
    - vars/workflows.yml
  tasks:
    - name: Check the variables
      ansible.builtin.assert:
        that:
          - condor_awx_project_url is defined
          - condor_awx_image is defined
          - condor_awx_machine_credential is defined
          - condor_awx_nightly in ['audit', 'approval', 'remediate', 'none']
        quiet: true

    - name: Register the execution environment
      awx.awx.execution_environment:
        name: "{{ condor_awx_name }}"
        organization: "{{ condor_awx_organization }}"
        image: "{{ condor_awx_image }}"
        credential: "{{ condor_awx_registry_credential | default(omit) }}"

    - name: Create the project
      awx.awx.project:
        name: "{{ condor_awx_name }}"
        organization: "{{ condor_awx_organization }}"
        scm_type: git
        scm_url: "{{ condor_awx_project_url }}"
        credential: "{{ condor_awx_project_credential | default(omit) }}"
        default_environment: "{{ condor_awx_name }}"

    - name: Take the hosts from the collector
      when: condor_awx_inventory is undefined
      block:
        - name: Create the inventory
          awx.awx.inventory:
            name: "{{ condor_awx_name }}"
            organization: "{{ condor_awx_organization }}"

        - name: Define a credential type for the collector's token
          awx.awx.credential_type:
            name: HTCondor token
            kind: cloud
            inputs:
              fields:
                - {id: token, label: IDTOKEN, type: string, secret: true}
              required: [token]
            injectors:
              env:
                CONDOR_INVENTORY_TOKEN: !unsafe "{{ token }}"
          when: condor_awx_collector_token is defined

        - name: Store the token
          awx.awx.credential:
            name: "{{ condor_awx_name }} collector"
            organization: "{{ condor_awx_organization }}"
            credential_type: HTCondor token
            inputs:
              token: "{{ condor_awx_collector_token }}"
          no_log: true
          when: condor_awx_collector_token is defined

        - name: Fill the inventory before each job
          awx.awx.inventory_source:
            name: "{{ condor_awx_name }} collector"
            organization: "{{ condor_awx_organization }}"
            inventory: "{{ condor_awx_name }}"
            source: scm
            source_project: "{{ condor_awx_name }}"
            source_path: inventory/pool.yml
            execution_environment: "{{ condor_awx_name }}"
            credential: "{{ condor_awx_name ~ ' collector' if condor_awx_collector_token is defined else omit }}"
            overwrite: true
            update_on_launch: true
            update_cache_timeout: 600  # the slices of one job must divide the same list

    - name: Create the job templates
      awx.awx.job_template:
        name: "{{ condor_awx_name }} {{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ condor_awx_organization }}"
        project: "{{ condor_awx_name }}"
        inventory: "{{ condor_awx_inventory | default(condor_awx_name) }}"
        execution_environment: "{{ condor_awx_name }}"
        credentials: ["{{ condor_awx_machine_credential }}"]
        become_enabled: true
        playbook: "{{ item.playbook }}"
        job_type: "{{ item.job_type }}"
        ask_job_type_on_launch: "{{ item.job_type == 'run' }}"
        ask_limit_on_launch: true
        diff_mode: "{{ item.diff_mode | default(false) }}"
        forks: "{{ condor_awx_forks }}"
        job_slice_count: "{{ item.slices | default(condor_awx_slices) }}"
        extra_vars: "{{ condor_awx_settings | combine(item.variables | default({})) }}"
        survey_enabled: "{{ item.survey is defined }}"
        survey_spec: "{{ {'name': '', 'description': '', 'spec': item.survey} if item.survey is defined else omit }}"
      loop: "{{ condor_awx_templates }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create the workflows
      awx.awx.workflow_job_template:
        name: "{{ condor_awx_name }} {{ item.name }} workflow"
        description: "{{ item.description }}"
        organization: "{{ condor_awx_organization }}"
        # The answers reach every job, so that an apply proves what its audit found.
        survey_enabled: true
        survey_spec: {name: "", description: "", spec: "{{ condor_awx_scope_questions }}"}
      loop: "{{ condor_awx_workflows }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create their nodes
      awx.awx.workflow_job_template_node:
        workflow_job_template: "{{ condor_awx_name }} {{ item.0.name }} workflow"
        organization: "{{ condor_awx_organization }}"
        lookup_organization: "{{ condor_awx_organization }}"
        identifier: "{{ item.1.name }}"
        unified_job_template: "{{ condor_awx_name ~ ' ' ~ item.1.template if 'template' in item.1 else omit }}"
        approval_node: "{{ item.1.approval | default(omit) }}"
        state: "{{ 'present' if item.1.template | default('') != 'report' or condor_awx_merges else 'absent' }}"
      loop: "{{ condor_awx_workflows | subelements('nodes') }}"
      loop_control:
        label: "{{ item.0.name }}: {{ item.1.name }}"

    # A task of its own: given both, the module tries to link an approval's template as well as its node.
    - name: Link the nodes
      awx.awx.workflow_job_template_node:
        workflow_job_template: "{{ condor_awx_name }} {{ item.0.name }} workflow"
        organization: "{{ condor_awx_organization }}"
        identifier: "{{ item.1.name }}"
        success_nodes: "{{ [item.1.next] if 'next' in item.1 else [] }}"
        always_nodes: "{{ [item.1.report] if 'report' in item.1 and condor_awx_merges else [] }}"
      loop: "{{ condor_awx_workflows | subelements('nodes') }}"
      loop_control:
        label: "{{ item.0.name }}: {{ item.1.name }}"
      when: "'next' in item.1 or 'report' in item.1"

    - name: Create the nightly schedules, of which at most one is enabled
      awx.awx.schedule:
        name: "{{ condor_awx_name }} nightly {{ item.name }}"
        organization: "{{ condor_awx_organization }}"
        unified_job_template: "{{ condor_awx_name }} {{ item.name }} workflow"
        rrule: "{{ condor_awx_rrule }}"
        enabled: "{{ item.name == condor_awx_nightly }}"
      loop: "{{ condor_awx_workflows | rejectattr('name', 'eq', 'triage') }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create the schedule of the triage
      awx.awx.schedule:
        name: "{{ condor_awx_name }} triage"
        organization: "{{ condor_awx_organization }}"
        unified_job_template: "{{ condor_awx_name }} triage workflow"
        rrule: DTSTART;TZID=UTC:20260101T000000 RRULE:FREQ=MINUTELY;INTERVAL=10
        enabled: "{{ condor_awx_triage | bool }}"
