"""Documentation that the Windows modules share. Private to the collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:  # written by scripts/reference, from the options' definitions
  config_file:
    description: HTCondor's main configuration file, as C(CONDOR_CONFIG) would name it. By default
      HTCondor's programs find it, or a tarball install's running master shows it, and leaks are
      also sought in each other installation that root runs on a Linux host, such as HTCondor-CE.
      Set it to keep to one.
    type: path
  bin_dir:
    description: The folder of HTCondor's programs, which is searched first. Next comes the C(sbin)
      beside it on Linux, or the C(bin) of the registry's C(RELEASE_DIR) on Windows, and then E(PATH).
    type: path
  timeout:
    description: How long one of HTCondor's programs may take, and how long to wait for another
      run on the host. A duration such as V(90s) or V(5m), up to a day; a bare number is seconds.
    type: str
    default: 60s
requirements:
  - Windows PowerShell 5.1 or PowerShell 7, and an administrator's account
notes:
  - This module has not run on real Windows. It is tested with the Windows build of PowerShell 7 under Wine.
  - That cannot prove Windows PowerShell 5.1 itself, the real profile service, NTFS junctions, ACLs and privileges,
    processes of a second account, the names of lock holders, antivirus locks, other languages than English, WinRM,
    SSH, C(become), or a real starter. The playbook C(poolkeeper.htcondor.windows_self_check) tries most of these on
    your own host, and the collection's C(docs/windows.md) says which.
"""

    CHANGES = r"""
options: {}
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Lists each item that it changes, or would change.
    support: full
  platform:
    description: The hosts that it runs on.
    support: N/A
    platforms: windows
"""
