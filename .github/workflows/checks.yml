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

  # What Wine cannot prove: PowerShell 5.1, NTFS, profiles and HTCondor's installer. This job has never run.
  windows:
    runs-on: windows-2022
    timeout-minutes: 60
    defaults:
      run:
        shell: wsl-bash {0}  # Ansible has no controller for Windows
    env:
      WSLENV: PASSWORD:PLAY
      PLAY: /opt/ansible/bin/ansible-playbook --inventory /opt/hosts.yml
    steps:
      - name: Keep the line ends
        shell: pwsh
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: Vampire/setup-wsl@v5
        with:
          distribution: Ubuntu-24.04
          wsl-version: 1  # which shares the host's loopback
          additional-packages: jq python3-venv
      - name: Install HTCondor as a pool of one host
        shell: pwsh
        run: |
          $channel = [Uri]'https://htcss-downloads.chtc.wisc.edu/tarball/current/current/'
          $link = @((Invoke-WebRequest $channel).Links.href -like '*.msi')[0]
          $msi = Join-Path $env:RUNNER_TEMP condor.msi
          Invoke-WebRequest ([Uri]::new($channel, $link)) -OutFile $msi
          $setup = Start-Process msiexec -Wait -PassThru -ArgumentList "/qn /i $msi NEWPOOL=Y RUNJOBS=A SUBMITJOBS=Y"
          if ($setup.ExitCode) { throw "msiexec ended with status $($setup.ExitCode)" }
          Restart-Service condor
          $bin = Join-Path (Get-ItemPropertyValue HKLM:\SOFTWARE\Condor RELEASE_DIR) bin
          & $bin\condor_who.exe -wait:120 IsReady
      - name: Make an administrator for Ansible
        shell: pwsh
        run: |
          $password = "aZ9-$(New-Guid)"
          "::add-mask::$password"
          "PASSWORD=$password" >> $env:GITHUB_ENV
          New-LocalUser ansible -Password (ConvertTo-SecureString $password -AsPlainText -Force)
          Add-LocalGroupMember Administrators ansible
          powershell -Command Enable-PSRemoting -Force -SkipNetworkProfileCheck
      - name: Install ansible-core and the collection
        run: |
          python3 -m venv /opt/ansible
          /opt/ansible/bin/pip install ansible-core pywinrm
          /opt/ansible/bin/ansible-galaxy collection install .
          jq --null-input '{all: {hosts: {runner: {ansible_host: "127.0.0.1", ansible_port: 5985,
            ansible_connection: "winrm", ansible_winrm_transport: "ntlm", ansible_user: "ansible",
            ansible_password: env.PASSWORD}}}}' >/opt/hosts.yml
      - name: Run the self-check
        run: $PLAY poolkeeper.htcondor.windows_self_check -e condor_self_check_make_account=true
      - name: Audit it
        run: |
          $PLAY poolkeeper.htcondor.audit
          jq --exit-status '.summary.hosts.checked == 1 and .summary.leak == 0' condor-report/report.json
      - name: Configure it as SYSTEM, after which it has no drift
        run: |
          set -- poolkeeper.htcondor.configure --become --become-method runas --become-user SYSTEM
          $PLAY "$@" -e condor_configure_debug=load | tee first.txt
          grep -q ' changed=1 ' first.txt
          $PLAY "$@" -e condor_configure_debug=load -e condor_configure_fail_on_drift=true --check
      - name: See that users can read the new folder and cannot write to it
        shell: pwsh
        run: |
          $acl = Get-Acl (Join-Path (Get-ItemPropertyValue HKLM:\SOFTWARE\Condor RELEASE_DIR) config)
          $others = @($acl.Access | Where-Object IdentityReference -NotMatch 'SYSTEM$|Administrators$')
          if ("$($others.FileSystemRights)" -ne 'ReadAndExecute, Synchronize') { throw $acl.Sddl }
