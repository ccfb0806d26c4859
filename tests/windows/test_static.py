"""What can be known about Windows PowerShell 5.1 and .NET Framework without running them."""

import json
import re
import subprocess

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.windows import WIN_ORPHAN_PROC, WIN_PROFILE
from winrig.places import ANSIBLE_UTILS, CHECKOUT, HERE, LINUX_PWSH, MODULES, QUIET_PWSH, SOURCES

C_SHARP = sorted(SOURCES.rglob("*.cs"))
SCRIPTS = sorted([*MODULES.glob("*.ps1"), *SOURCES.glob("*.psm1")])
NAMES = [path.stem for path in MODULES.glob("*.ps1")]
TOO_NEW = [
    "$a ? 1 : 2",
    "$a ?? 1",
    "$a ??= 1",
    "${a}?.Length",
    "${a}?[0]",
    "Get-CondorSweepOption && Get-CondorSweepOption",
    "ConvertFrom-Json -AsHashtable",
    "ForEach-Object -Parallel { }",
    "Join-Path a b c",
    "$IsWindows",
    "[System.Text.Json.JsonSerializer]",
    "$a.ReplaceLineEndings()",
    '"`e"',
]


def compile_for_framework(tmp_path, *sources):
    command = ["mcs", "-target:library", "-langversion:5", "-sdk:4.5", "-warnaserror", f"-out:{tmp_path}/a.dll"]
    return subprocess.run([*command, *sources], capture_output=True, text=True, check=False)


def test_the_c_sharp_is_c_sharp_5_for_framework_4_5(tmp_path):
    done = compile_for_framework(tmp_path, *C_SHARP, ANSIBLE_UTILS / "csharp/Ansible.Privilege.cs")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("code", "error"), [('$"{1}"', "CS1644"), ('"a".Contains("a", 0)', "CS1")])
def test_that_compiler_refuses_what_is_newer(tmp_path, code, error):
    (tmp_path / "new.cs").write_text(f"public class A {{ public object B() {{ return {code}; }} }}")
    assert error in compile_for_framework(tmp_path, tmp_path / "new.cs").stderr


def test_the_scripts_use_only_what_powershell_5_1_has(tmp_path):
    samples = [tmp_path / f"{number}.ps1" for number in range(len(TOO_NEW))]
    for path, code in zip(samples, TOO_NEW):
        path.write_text(code)
    command = [LINUX_PWSH, "-NoProfile", "-File", HERE / "too-new.ps1", *SCRIPTS, *samples]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), **QUIET_PWSH}
    done = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    )
    assert {line.partition("\t")[0] for line in done.stdout.splitlines()} == set(map(str, samples)), done.stdout


def test_sources_are_ascii_and_all_are_sent_to_the_host():
    assert [path for path in C_SHARP + SCRIPTS if not path.read_bytes().isascii()] == []
    required = re.findall(r"-CSharpUtil ansible_collections\S*\.(\w+)", "".join(one.read_text() for one in SCRIPTS))
    assert sorted(required) == sorted(path.stem for path in C_SHARP)


def test_a_linux_user_needs_no_windows_collection():
    shipped = [path for name in ("plugins", "roles", "playbooks") for path in (CHECKOUT / name).rglob("*.*")]
    texts = {path: path.read_text() for path in shipped if path.suffix in (".py", ".yml", ".ps1", ".psm1")}
    assert [path for path, text in texts.items() if re.search(r"\b(ansible|community)\.windows|winrm\b", text)] == []


def essence(spec, nested):
    keys = ("type", "elements", "default", "required", "choices")
    return {name: [*map(one.get, keys), essence(one.get(nested, {}), nested)] for name, one in spec.items()}


def test_documentation_and_the_controller_agree_with_each_argument_spec(powershell):
    command = ["ansible-doc", "--json", *(f"poolkeeper.htcondor.{name}" for name in NAMES)]
    pages = json.loads(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout)
    specs = {name: powershell.run(None, module=name, arguments={}, wants_spec=True)["options"] for name in NAMES}
    for name, spec in specs.items():
        page = pages[f"poolkeeper.htcondor.{name}"]["doc"]
        assert essence(page["options"], "suboptions") == essence(spec, "options"), name
        assert "has not run on real Windows" in " ".join(page["notes"])
    for name, kind in (("win_condor_profile", WIN_PROFILE), ("win_condor_orphan_procs", WIN_ORPHAN_PROC)):
        on_linux = options.argument_spec({**options.SWEEP, **kind.options})
        assert essence(specs[name], "options") == essence(on_linux, "options")
