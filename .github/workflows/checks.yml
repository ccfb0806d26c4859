---
name: Checks
"on":
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # The scripts install Debian's packages, and the test pool starts containers of its own.
    container:
      image: debian:12
      options: --privileged --init --volume /var/lib/containers
    steps:
      - name: Get what the next two steps need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - name: Get micromamba, which fetches PowerShell and the older Pythons
        uses: mamba-org/setup-micromamba@v2
      - name: Run the linters and all tests
        run: .ci/run

  # With pslint and every Python, which scripts/sanity cannot get from a package registry.
  sanity:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        core: ["2.16", "2.17", "2.18", "2.19", "2.20", "2.21"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install ansible-core
        run: pip install "ansible-core==${{ matrix.core }}.*"
      - name: Build and install the collection
        run: |
          ansible-galaxy collection build
          ansible-galaxy collection install --collections-path "$RUNNER_TEMP" ./*.tar.gz
      - name: Run every sanity test
        working-directory: ${{ runner.temp }}/ansible_collections/poolkeeper/htcondor
        run: ansible-test sanity --docker --color -v

  # The test pool is Debian. Ansible finds each Python by itself here.
  almalinux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        release: ["8", "9"]
        core: ["2.16", "2.21"]
    defaults:
      run:
        shell: bash
    env:
      RELEASE: ${{ matrix.release }}
      PLAY: ansible-playbook --inventory el, --connection community.docker.docker
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install ansible-core and the collection
        run: |
          pip install "ansible-core==${{ matrix.core }}.*"
          ansible-galaxy collection install . "community.docker:<5"
      - name: Start a pool of one host
        run: |
          docker run --detach --init --name el --env RELEASE "almalinux:$RELEASE" sleep infinity
          docker exec --interactive el bash -e <<'END'
          dnf -y install epel-release dnf-plugins-core </dev/null
          dnf config-manager --set-enabled "$([ "$RELEASE" = 8 ] && echo powertools || echo crb)"
          repository=https://htcss-downloads.chtc.wisc.edu/repo/25.x
          dnf -y install "$repository/htcondor-release-current.el$RELEASE.noarch.rpm" </dev/null
          dnf -y install minicondor </dev/null
          condor_master
          timeout 120 sh -c 'until condor_status -af Name | grep -q . && condor_q; do sleep 2; done'
          END
      - name: Prepare it, after which a second run changes nothing
        run: |
          $PLAY poolkeeper.htcondor.prepare --check
          $PLAY poolkeeper.htcondor.prepare
          $PLAY poolkeeper.htcondor.prepare | tee again.txt
          grep -q ' changed=0 ' again.txt
      - name: Audit it, with its processes
        run: |
          $PLAY poolkeeper.htcondor.audit
          jq --exit-status '.summary.hosts.checked == 1 and all(.findings[]; .reason != "no_psutil")' \
            condor-report/report.json
