---
# From the top of the checkout: `. scripts/environment; TESTPOOL_SUITE=sid molecule test`
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.cache/pools/${TESTPOOL_NAME:-default}/inventory.json
        - --extra-vars=condor_report_dir=${MOLECULE_PROJECT_DIRECTORY}/.cache/pools/${TESTPOOL_NAME:-default}/report
scenario:
  test_sequence:
    - create
    - prepare
    - converge
    - idempotence
    - verify
    - destroy
