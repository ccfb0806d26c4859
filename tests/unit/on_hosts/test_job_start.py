"""Changes under which no job would start, and cgroups that a prepare hook turns off."""

import os
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._configure import job_trial, starter_run
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import processes
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import tracking
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.tracking_advice import advised_method
from unit.on_hosts.pretended_node import Node

BAD = {"USER_JOB_WRAPPER": "/bin/false"}
GIDS = {"USE_GID_PROCESS_TRACKING": "True", "MIN_TRACKING_GID": "90000", "MAX_TRACKING_GID": "90999"}
HOOKED = {"BASE_CGROUP": "htcondor", "CONDOR_VERSION": "24.0.23", "SITE_HOOK_PREPARE_JOB": "/bin/true"}


@pytest.fixture
def node(tmp_path, monkeypatch):
    node = Node(tmp_path, monkeypatch).start()
    node.stops_jobs = lambda starter: starter.text("USER_JOB_WRAPPER") and "it exited"
    monkeypatch.setattr(tracking, "cgroup_obstacle", lambda pid, base: None)
    return node


def test_change_that_stops_jobs_is_refused_before_any_drain(node):
    result = node.set({**BAD, "NUM_CPUS": 3}, restart="drain")
    assert result["msg"].startswith("Nothing was changed. A trial job") and "it exited" in result["msg"]
    assert (result["changed"], node.text, node.told) == (False, "", [])


def test_no_job_runs_in_check_mode_without_a_change_or_for_a_removal(node):
    assert node.set(BAD, check_mode=True)["changed"] and node.set(BAD, trial_job=False)["changed"]
    assert not node.set(BAD)["changed"] and node.set({}, state="absent")["changed"]
    assert node.trial_jobs == []


def test_job_that_failed_before_or_only_once_blames_no_change(node):
    answers = iter(["it was late", None, None])
    node.stops_jobs = lambda starter: next(answers, "it exited")
    assert node.set({"A": 1})["warnings"] == []
    result = node.set({"A": 2})
    assert not result.get("failed") and "without the change either: it exited" in result["warnings"][0]


def test_hooks_run_only_when_the_prepare_hook_is_what_changes(node):
    node.start("STARTER_JOB_HOOK_KEYWORD = site\nSITE_HOOK_PREPARE_JOB = /bin/true")
    node.set({"A": 1})
    node.set({"SITE_HOOK_PREPARE_JOB": "/bin/false"})
    assert node.trial_jobs == [job_trial.IDLE_HOOK, {}]


def test_trial_job_gets_a_gid_that_no_job_or_process_can_have(node, monkeypatch):
    monkeypatch.setattr(tracking, "procd_gids", lambda startd: range(60910, 60920))
    monkeypatch.setattr(starter_run, "uses_of", lambda gids: ["a process has it"] * (gids == [60920]))
    starter = Config({**GIDS, "MIN_TRACKING_GID": "60900", "MAX_TRACKING_GID": "60909"})
    knobs = starter_run._isolating_knobs(starter, node.processes["STARTD"])
    assert (knobs["MIN_TRACKING_GID"], knobs["MAX_TRACKING_GID"]) == ("60921", "60921")


def test_gids_and_cgroups_are_refused_whichever_comes_second(node):
    node.start("BASE_CGROUP = htcondor")
    results = [node.role(tracking="gid", restart="drain"), node.role(settings=GIDS, restart="drain", trial_job=False)]
    assert not node.role(tracking="gid", settings={"BASE_CGROUP": ""}, restart="drain").get("failed")
    node.role(state="absent", restart="drain")
    node.start("\n".join(f"{name} = {value}" for name, value in GIDS.items()))
    results.append(node.set({"BASE_CGROUP": "htcondor"}, trial_job=False))
    assert all(not result["changed"] and "cgroups work here" in result["msg"] for result in results)


def test_host_that_has_both_is_told_so_and_auto_mends_it(node):
    node.role(tracking="gid", restart="drain")
    node.start("BASE_CGROUP = htcondor")
    found = tracking.tracking_under(node.as_it_is().config_of("STARTER"), node.processes["STARTD"])
    assert found.why_not == {"gid": tracking.GID_WITH_CGROUPS}
    assert not node.role(tracking="auto").get("failed") and node.text == ""


@pytest.mark.parametrize(
    ("knobs", "words"),
    [
        ({"STARTER_JOB_HOOK_KEYWORD": "site"}, "SITE_HOOK_PREPARE_JOB leaves jobs without"),
        (
            {"STARTER_DEFAULT_JOB_HOOK_KEYWORD": "B", "B_HOOK_PREPARE_JOB_BEFORE_TRANSFER": "/x"},
            "FER leaves jobs without",
        ),
        ({"CONDOR_VERSION": "24.7.3"}, "jobs that name its keyword"),
        ({"CONDOR_VERSION": "24.8.1", "STARTER_JOB_HOOK_KEYWORD": "site"}, None),
        ({"STARTER_JOB_HOOK_KEYWORD": "other"}, None),
        ({"SITE_HOOK_PREPARE_JOB": "", "SITE_HOOK_JOB_EXIT": "/bin/true"}, None),
    ],
)
def test_prepare_hook_turns_cgroups_off_on_older_releases(node, knobs, words):
    found = tracking.tracking_under(Config({**HOOKED, **knobs}), None)
    assert found.in_force == (() if words else ("cgroup",))
    assert words is None or words in found.why_not["cgroup"]


def test_behind_such_a_hook_neither_cgroups_nor_gids_are_offered(node):
    node.start("\n".join(f"{name} = {value}" for name, value in HOOKED.items()))
    assert "SITE_HOOK_PREPARE_JOB" in node.role(tracking="cgroup")["msg"]
    assert "tracking=dedicated_accounts" in node.role(tracking="auto")["msg"]
    condor = SimpleNamespace(daemons=lambda name: [], config_of=lambda name: Config(HOOKED))
    assert advised_method(condor) == "dedicated_accounts"


def test_no_job_runs_through_a_script_that_would_drop_what_keeps_it_apart(tmp_path):
    (tmp_path / "starter").write_text("#!/bin/sh\n")
    starter, startd = Config({**GIDS, "STARTER.MIN_TRACKING_GID": "90000"}), processes.read(os.getpid())
    with pytest.raises(starter_run.NotTriedError):
        starter_run.failure(str(tmp_path / "starter"), None, starter, {}, {}, startd, 1)


@pytest.mark.parametrize(
    ("version", "hook", "is_refused"),
    [
        ("23.0.15", "", True),
        ("23.0.16", "", False),
        ("23.9.6", "", True),
        ("23.10.1", "", False),
        ("23.9.6", "A", False),
    ],
)
def test_pid_namespace_is_refused_where_it_clashes_with_a_cgroup(node, monkeypatch, version, hook, is_refused):
    monkeypatch.setattr(tracking, "namespace_obstacle", lambda pid: None)
    hooks = f"STARTER_JOB_HOOK_KEYWORD = {hook}\nA_HOOK_PREPARE_JOB = /bin/true"
    node.start(f"BASE_CGROUP = htcondor\nCONDOR_VERSION = {version}\n{hooks}")
    for method in "auto", "pid_namespace":
        assert ("both a cgroup" in node.role(tracking=method).get("msg", "")) == is_refused
