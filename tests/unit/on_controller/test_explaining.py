"""The playbook explain, on hosts that answer from a script."""

from functools import partial
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look, Origin
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import answer_of, nothing_surveyed
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run import explain
from testpool import scripted
from unit.leaks import finding

KINDS = "ghost_slot,stranded_starter,orphan_proc,execute_dir"


def subject_of(given):
    return explain.subject_of(SimpleNamespace(variables={"condor_explain": given}, lookup=lambda __: given))


@pytest.mark.parametrize("given", [12, " 12.10 ", "ap1.example.org#12.0#1700000000", "slot1_2@ep1", "jürgen@x", "4me"])
def test_a_subject_is_taken_as_given(given):
    assert subject_of(given) == str(given).strip()


@pytest.mark.parametrize(
    "given", ["", None, 12.10, True, ["a"], "12.", "0", "ap1#x", "a b", "a,b", "*", "-name", 'a"', "{{ x }}", "slot1_2"]
)
def test_anything_else_is_refused_by_name(given):
    with pytest.raises(BadOptionError, match="condor_explain"):
        subject_of(given)


def pool_with(schedd, *found, node=None):
    topic = {"title": "Job", "selection": {"jobs": [f"{schedd}#12.0"]}, "facts": [], "analysis": ""}
    suspect = {"kind": "orphan_proc", "machine": "node.test", "daemon": "node.test", "subject": "slot1@node.test"}
    answer = {"survey": nothing_surveyed(), "overview": scripted.NOBODY, "doubts": []}
    kinds = {"orphan_proc": answer_of(Look(list(found)), "", 200)}
    return {
        "cm": {"explain": {**answer, "topics": [topic], "suspects": [suspect], "watch": None}},
        "node": {"survey": node or scripted.survey(kinds, machine="node.test")},
        "other": {},
    }


def orphan(name, schedd="", job="", **fields):
    return finding(name, kind="orphan_proc", owner="alice", origin=Origin("alice", job, schedd), **fields)


@pytest.fixture
def run(request, tmp_path):
    core = getattr(request, "param", "newest")
    return partial(scripted.run, tmp_path, core, "explain", condor_explain="12.0", condor_cleanup_kinds=KINDS)


@pytest.mark.parametrize("run", scripted.CORES, indirect=True)
def test_the_command_clears_only_what_is_due_of_that_job(run):
    held = orphan("waits", "ap", "12.0", outcome="held_back", outcome_detail="Too many.")
    played = run(pool_with("ap", orphan("own", "ap", "12.0"), held, orphan("twin", "ap2", "12.0"), orphan("nobody's")))
    assert [name for name, __, __ in played.calls] == ["cm", "node"] and not played.folder.exists()
    assert [word in played.output for word in ("own on node", "Too many.", "twin")] == [True, True, False]
    assert "To clear 1 leak: ansible-playbook" in played.output and "-e condor_hosts=cm,node " in played.output
    assert "node has 1 leak whose job cannot be told" in played.output


def test_the_name_that_a_job_gives_its_schedd_never_reaches_a_command(run):
    name = "{{lookup('pipe','id')}}"
    output = run(pool_with(name, orphan("own", name, "12.0"))).output
    assert "own on node" in output and "ansible-playbook -i" not in output


def test_a_node_that_does_not_answer_is_not_called_clean(run):
    output = run(pool_with("ap", node="dies")).output
    assert "No leak was found in what could be checked" in output and "node was not checked" in output


def test_it_fails_if_no_host_can_ask_the_pool(run):
    played = run({"cm": {"explain": {"failed": True, "msg": "the collector is down"}}}, status=2)
    assert "The pool could not be asked from cm: the collector is down" in played.output
