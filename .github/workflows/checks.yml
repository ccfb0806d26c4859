---
name: Checks
"on":
  push:
    branches: [main]
  pull_request:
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

  sanity:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        core: ["2.16", "2.21"]
    defaults:
      run:
        working-directory: ansible_collections/poolkeeper/htcondor
    steps:
      - uses: actions/checkout@v4
        with:
          path: ansible_collections/poolkeeper/htcondor
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install ansible-core
        run: pip install "ansible-core==${{ matrix.core }}.*"
      - name: Run every sanity test
        run: ansible-test sanity --docker --color -v
