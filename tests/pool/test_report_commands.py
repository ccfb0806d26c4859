"""The commands that a report offers, typed as printed and from another folder, in the order of a morning's work."""

import html
import json
import re
import shutil
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from testpool.controller import Played, module, run
from testpool.provoke import orphans, spool, spool_lookalikes, stage, stuck_state

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

FOLDER = "bob's $report"
SETTINGS = {
    "condor_report_dir": FOLDER,
    "condor_cleanup_min_age": "0",
    "condor_cleanup_confirm_delay": "2s",
    "condor_cleanup_quarantine": "3d",
    "condor_cleanup_spool_budget_count": "0",
    "condor_cleanup_spool_budget_percent": "0",
}


def outside_the_limit(pool):
    return orphans.after_exit(pool, on=pool.ep2)


@pytest.fixture(scope="module")
def cases(pool):
    spool.prepare(pool)
    orphans.prepare(pool)
    pieces = {
        "orphan": orphans.after_exit,
        "outside": outside_the_limit,
        "left": spool.left_sandboxes,
        "trimmed": spool.left_sandboxes,
        "removed": stuck_state.pinned_by_expression,
        "held": spool_lookalikes.held,
    }
    return SimpleNamespace(**dict(zip(pieces, stage.mix(pool, list(pieces.values())))))


@pytest.fixture(scope="module")
def type_in(pool, tmp_path_factory):
    def typed(line):
        """Gives the report as it is afterwards."""
        elsewhere = tmp_path_factory.mktemp("shell")
        done = run(pool, "sh", "-c", line, cwd=elsewhere)
        assert done.returncode == 0, done.stdout
        return Played(0, done.stdout, shutil.copytree(pool.folder / FOLDER, elsewhere / "copy"))

    return typed


@pytest.fixture(scope="module")
def audited(pool, cases, tmp_path_factory):
    words = ["-i", pool.inventory, "--limit", "all:!ep2", "-e", json.dumps(SETTINGS), "poolkeeper.htcondor.audit"]
    done = run(pool, "ansible-playbook", *words)
    assert done.returncode == 0, done.stdout
    return Played(0, done.stdout, shutil.copytree(pool.folder / FOLDER, tmp_path_factory.mktemp("audit") / "copy"))


@pytest.fixture(autouse=True)
def the_rest_is_unharmed(cases):
    yield
    assert cases.outside.present() and cases.held.present() and cases.trimmed.present()


def offered(played, step):
    """The page's commands for a step. The Markdown must have the same."""
    item = re.search(f'<li id="step-{step}">(.*?)</li>', (played.folder / "report.html").read_text(), re.DOTALL)[1]
    commands = [html.unescape(command) for command in re.findall("<code>(.*?)</code>", item)]
    assert all(f"\n    {command}\n" in (played.folder / "report.md").read_text() for command in commands)
    return commands


def test_what_is_lost_is_the_sum_of_the_leaks_and_the_advice(audited):
    assert audited.findings(kind="unfetched_output")[0]["cost"]["disk_bytes"]
    counted = audited.findings(verdict="leak") + audited.findings(verdict="advice")
    assert audited.report["summary"]["lost"]["disk_bytes"] == sum(one["cost"]["disk_bytes"] for one in counted)


def test_the_clean_up_takes_as_many_as_the_audit_said(cases, audited, type_in):
    promised = re.search(r"\*\*(\d+) leaks?\*\* would go", (audited.folder / "report.md").read_text())[1]
    cleaned = type_in(*offered(audited, "due"))
    assert cleaned.report["summary"]["cleared"] == int(promised)
    assert (cases.orphan.present(), cases.left.present(), cases.removed.present()) == (False, True, True)
    assert re.match(r"# .* held back, 1 left\n", (cleaned.folder / "report.md").read_text())
    type_in(*offered(cleaned, "left"))
    assert not cases.removed.present()


def test_a_trimmed_plan_passes_the_budget_and_a_leftover_is_restored(pool, cases, audited, type_in):
    copy, apply = offered(audited, "plan")
    type_in(copy)
    approved = pool.folder / FOLDER / "approved.json"
    spared = f"cluster{cases.trimmed.facts['job'].cluster}."
    approved.write_text("\n".join(line for line in approved.read_text().splitlines() if spared not in line))
    cleaned = type_in(apply)
    assert not cases.left.present()

    leak = cleaned.findings(subject=cases.left.subjects[0])[0]
    (entry,) = module(pool.ap1, "condor_quarantine", ids=leak["id"])["entries"]
    kept = datetime.fromisoformat(leak["restore"]["purge_after"]) - datetime.fromisoformat(entry["quarantined_at"])
    assert kept == timedelta(days=3)
    assert f"\n    {leak['restore']['command']}\n" in (cleaned.folder / "report.md").read_text()
    type_in(leak["restore"]["command"])
    assert [path for path in cases.left.subjects if pool.ap1.exists(path)] == [leak["subject"]]
