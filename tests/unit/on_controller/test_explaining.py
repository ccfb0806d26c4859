"""The playbook explain, on hosts that answer from a script."""

import shlex
from functools import partial
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Look, Origin
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import answer_of, nothing_surveyed
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import explain as search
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
    assert "node has 1 finding whose job cannot be told" in played.output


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


@pytest.mark.parametrize(
    ("of_cm", "of_node", "words"),
    [
        ("spool", "spool", "-e condor_cleanup_clear=orphan_proc "),
        ("none", "none", "does not name orphan_proc on node, so that stays"),
        ("orphan_proc", "none", "does not name orphan_proc on node, so that stays"),
        ("none", "spool", "does not name orphan_proc on node, so that stays"),
    ],
)
def test_the_command_never_overrides_what_one_host_forbids(run, of_cm, of_node, words):
    hosts = pool_with("ap", orphan("own", "ap", "12.0"))
    hosts["cm"]["vars"], hosts["node"]["vars"] = ({"condor_cleanup_clear": kinds} for kinds in (of_cm, of_node))
    output = run(hosts).output
    assert words in output and ("To clear" in output) == ("stays" not in words)


def test_no_command_drops_the_exclusions_of_a_playbook_that_imports_it(tmp_path):
    site = "- import_playbook: poolkeeper.htcondor.explain\n  vars: {condor_cleanup_exclude_owners: bob}\n"
    hosts = pool_with("ap", orphan("own", "ap", "12.0"))
    output = scripted.run(tmp_path, "newest", site, hosts, condor_explain="12.0", condor_cleanup_kinds=KINDS).output
    assert "as you usually do, with condor_hosts=cm,node" in output and "ansible-playbook -i" not in output


class Listed:
    """Collectors that have these slots, and one schedd whose history has these jobs."""

    def __init__(self, monkeypatch, slots=(), ended=()):
        self.slots, self.latest_update = lambda where: list(slots), lambda ads: 0
        self.schedds = lambda: [{"Name": "ap", "Machine": "ap", "MyAddress": "<127.0.0.1:9>"}]
        schedd = SimpleNamespace(jobs=lambda *__: [], history=lambda *__: list(ended))
        monkeypatch.setattr(search, "Collectors", lambda condor: self)
        monkeypatch.setattr(search, "Schedd", lambda *__: schedd)

    def find(self, subject, kinds):
        found = search.Search(
            SimpleNamespace(config=SimpleNamespace(integer=lambda __: 10)), {kind: {} for kind in kinds}
        )
        found.find(subject)
        return found


def test_the_name_of_a_slot_stays_one_word_in_the_shell(monkeypatch):
    found = Listed(monkeypatch, slots=[{"Name": "slot1@node.$(id) x"}]).find("slot1@node", ())
    assert shlex.split(found.topics[0]["analysis"])[-1] == "slot1@node.$(id) x"


def test_what_a_search_leaves_out_is_a_doubt(monkeypatch):
    ended = [{"LastRemoteHost": f"slot1@node{number}"} for number in range(20)]
    cut, omitted = Listed(monkeypatch, ended=ended).find("12", search.ON_A_NODE).doubts
    assert "at most 20 were looked at" in cut and omitted.endswith("leaves out spool.")
    assert Listed(monkeypatch, ended=ended[:1]).find("12", (*search.ON_A_NODE, "spool")).doubts == []
