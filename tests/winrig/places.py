"""Where scripts/setup-windows and Ansible keep what the rig needs."""

from pathlib import Path

import ansible

CHECKOUT = Path(__file__).resolve().parents[2]
RIG = CHECKOUT / ".cache/windows"
HERE = Path(__file__).resolve().parent
SOURCES = CHECKOUT / "plugins/module_utils/_windows"
MODULES = CHECKOUT / "plugins/modules"
ANSIBLE_UTILS = Path(ansible.__file__).parent / "module_utils"
LINUX_PWSH = RIG / "powershell-linux/bin/pwsh"
QUIET_PWSH = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "DOTNET_EnableDiagnostics": "0"}


def require_rig():
    assert (RIG / "prefix/installed").exists(), "The Windows rig is missing. Run scripts/setup-windows as root."
