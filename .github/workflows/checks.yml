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
