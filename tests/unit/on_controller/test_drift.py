"""The end of `configure --check`, under the real ansible-playbook."""

import json
import subprocess

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils import _configure_drift as drift
from testpool import scripted

AGREES = {"failed": False, "changed": False, "htcondor": True, "differs_in": []}
DIFFERS = {**AGREES, "changed": True, "differs_in": ["PREEN_INTERVAL", "STARTD_DEBUG"]}
REFUSED = {"failed": True, "msg": "Nothing was changed. A = {{ 6 * 7 }} is bad. Correct it."}


def check(folder, core, replies, **more):
    hosts = {name: {"configure": reply} for name, reply in replies.items()}
    return scripted.run(folder, core, "configure", hosts, "--check", **more)


def test_every_host_is_summed_up_although_one_refuses_and_one_is_down(tmp_path):
    replies = {"down": "dies", "bad": REFUSED, "a": DIFFERS, "b": DIFFERS, "good": AGREES}
    played = check(tmp_path, "newest", {**replies, "web": {"failed": False, "htcondor": False}}, status=None)
    assert played.status and "The check failed on bad." in played.output
    assert (
        "6 hosts: 1 as wanted, 2 with drift, 1 refused, 1 not reached, 1 without HTCondor.\n"
        "  down: not reached.\n"
        "  bad: refused. A = {{ 6 * 7 }} is bad. Correct it.\n"
        "  a, b: drift in PREEN_INTERVAL, STARTD_DEBUG.\n"
    ) in played.output
    text = (played.folder / "drift.prom").read_text()
    assert 'poolkeeper_configure_hosts{status="differs"} 2\n' in text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    assert json.loads((played.folder / "drift.json").read_text())["hosts"]["b"]["knobs"] == DIFFERS["differs_in"]


@pytest.mark.parametrize(
    ("core", "reply", "asked", "status"),
    [("newest", DIFFERS, "", 0), ("oldest", DIFFERS, "true", 2), ("newest", AGREES, "true", 0)],
)
def test_drift_fails_only_on_request(tmp_path, core, reply, asked, status):
    played = check(tmp_path, core, {"a": reply}, status=status, condor_configure_fail_on_drift=asked)
    assert (played.folder / "drift.prom").exists()


def test_check_of_a_few_hosts_leaves_the_metrics_of_the_pool(tmp_path):
    pool = dict.fromkeys("abc", drift.Drift("differs"))
    drift.write(pool, str(tmp_path), is_part=False)
    assert drift.write({"a": drift.Drift("agrees")}, str(tmp_path), is_part=True) == str(tmp_path / "partial")
    assert '"differs"} 3' in (tmp_path / "drift.prom").read_text()
    assert drift.write({"a": drift.Drift("agrees")}, str(tmp_path), is_part=False) == str(tmp_path)


def test_summary_of_a_large_pool_is_short():
    hosts = {f"ep{number}": drift.Drift("differs", (f"K{number % 50}",)) for number in range(5000)}
    lines = list(drift.summary(hosts, "out"))
    assert len(lines) == 24 and lines[21] == "  And 3,000 more hosts."
