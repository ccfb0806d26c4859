"""mypy refuses a leak without what the guards read."""

import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
SOURCE = """\
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import *
def build(verdict: Verdict, traits: Traits, found: Finding) -> None:
    Finding("", "", "", verdict, "", "", owner="a", age_seconds=DOES_NOT_APPLY, traits=traits, job="1")
    Finding("", "", "", "advice", "", "")
    Finding("", "", "", verdict, "", "")  # refused
    Finding("", "", "", "leak", "", "", age_seconds=1, traits=traits, job="1")  # refused
    Finding("", "", "", "leak", "", "", owner="a", traits=traits, job="1")  # refused
    Finding("", "", "", "leak", "", "", owner="a", age_seconds=1, job="1")  # refused
    Finding("", "", "", "leak", "", "", owner="a", age_seconds=1, traits=traits)  # refused
    Finding("", "", "", "leak", "", "", owner="a", age_seconds=None, traits=traits, job="1")  # refused
    Traits(paths=("/spool",))  # refused
    found.judged("kept", "", "")._replace(before_queue=True)
    found.judged("leak", "", "")  # refused
    found._replace(verdict="leak")  # refused
    found._replace(job=None)  # refused
"""


def test_mypy_refuses_just_the_marked_lines(tmp_path):
    (tmp_path / "trial.py").write_text(SOURCE)
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path / "cache", tmp_path / "trial.py"]
    said = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False).stdout
    marked = {number for number, line in enumerate(SOURCE.splitlines(), 1) if line.endswith("# refused")}
    assert set(map(int, re.findall(r"trial\.py:(\d+): error", said))) == marked, said
