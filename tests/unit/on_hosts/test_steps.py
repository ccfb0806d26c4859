"""The five steps, with a cleaner that plays back what it is given."""

import json
import threading

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import lock, results
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.cleaner import Cleaner
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.exclusions import Exclusions
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Cost, Look
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.journal import Journal
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.parts import Parts
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.policy import Budget, Policy
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.steps import Sweep, SweptKind
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from unit.leaks import finding as leak


class Playback(Cleaner):
    """Each look gives the next list of findings, or raises it; the last one repeats."""

    def __init__(self, *looks, alive=100, breaks_after=None):
        self.looks, self.alive, self.breaks_after, self.acted_on = list(looks), alive, breaks_after, []

    def look(self, leaked):
        self.leaked = dict(leaked)
        found = self.looks.pop(0) if len(self.looks) > 1 else self.looks[0]
        if isinstance(found, Exception):
            raise found
        return Look(list(found), self.alive, {"": self.alive})

    def look_again(self, leaks):
        return lambda one: one

    def act(self, due):
        for one in due:
            if len(self.acted_on) == self.breaks_after:
                raise OSError("disk on fire")
            self.acted_on.append(one.id)
            yield one.ended("cleared", "deleted")


def sweep_of(*cleaners, deadline=30, rules=(), budget=(10, 50), min_age=0, **policy):
    chosen = Policy(min_age, Exclusions("exclude", rules), Budget(*budget), **policy)
    return Sweep(
        [SweptKind(f"k{n}", lambda one=one: one, chosen, may_clear=True) for n, one in enumerate(cleaners)],
        "host",
        deadline,
    )


@pytest.fixture
def journal(tmp_path):
    return Journal(str(tmp_path / "log" / "journal.jsonl"))


@pytest.fixture
def run(journal):
    def run(*cleaners, clear=None, **settings):
        sweep = sweep_of(*cleaners, **settings)
        looks = sweep.prove(0)
        sweep.clear(looks, clear or list(looks), journal)
        return {one.subject: one for look in looks.values() for one in look.findings}

    return run


def entries(journal):
    with open(journal.path) as file:
        return [json.loads(line) for line in file]


def test_only_what_both_looks_show_is_cleared(run):
    cleaner = Playback([leak("ended"), leak("stays")], [leak("stays"), leak("new")])
    found = run(cleaner)
    assert cleaner.acted_on == ["stays"]
    assert (found["new"].verdict, found["new"].reason) == ("kept", "seen_once")


def test_a_family_with_new_members_is_the_same_leak(run):
    cleaner = Playback([leak("pid 1", lasting_id="job")], [leak("pid 2", lasting_id="job")])
    run(cleaner)
    assert cleaner.acted_on == ["job"]


def test_a_clean_host_is_looked_at_once_and_keeps_no_journal(run, journal):
    cleaner = Playback([], NoAnswerError("a second look"))
    assert run(cleaner) == {}
    with pytest.raises(FileNotFoundError):
        entries(journal)


@pytest.mark.parametrize(
    ("error", "reason"),
    [(NoAnswerError("cut"), "no_answer"), (PermissionError("no"), "needs_root"), (KeyError("x"), "internal_error")],
)
def test_a_failed_second_look_is_unknown_and_stops_no_other_kind(run, error, reason):
    failing, other = Playback([leak("a")], error), Playback([leak("b")])
    found = run(failing, other)
    assert (found["host"].verdict, found["host"].reason) == ("unknown", reason)
    assert (failing.acted_on, other.acted_on) == ([], ["b"])


def test_a_part_that_hangs_is_unknown_and_stops_no_other():
    release, hanging = threading.Event(), Playback([])
    hanging.look = lambda leaked: release.wait()
    look = Parts("k", "host", {"nfs": hanging, "local": Playback([leak("a")])}, deadline=2).look({})
    release.set()
    assert [(one.subject, one.verdict) for one in look.findings] == [("nfs", "unknown"), ("a", "leak")]


@pytest.mark.parametrize(("leaks", "alive", "cleared"), [(10, 0, 10), (11, 11, 11), (11, 10, 0), (500, 500, 500)])
def test_a_budget_trips_only_when_count_and_share_are_both_passed(run, leaks, alive, cleared):
    cleaner = Playback([leak(str(n)) for n in range(leaks)], alive=alive)
    found = run(cleaner)
    assert len(cleaner.acted_on) == cleared
    assert {(one.verdict, one.outcome_reason) for one in found.values()} == {
        ("leak", "deleted" if cleared else "budget")
    }


def test_a_budget_counts_jobs_not_things(run):
    cleaner = Playback([leak(str(n), job="1.0") for n in range(50)], alive=0)
    run(cleaner)
    assert len(cleaner.acted_on) == 50


def test_a_leak_from_before_the_queue_waits_until_budgets_are_lifted(run):
    assert run(Playback([leak("a", before_queue=True)]))["a"].outcome_reason == "earlier_queue"
    assert run(Playback([leak("a", before_queue=True)]), ignore_budgets=True)["a"].outcome == "cleared"


def test_young_excluded_and_unlisted_leaks_stay(run):
    leaks = [leak("young", age_seconds=59), leak("old", age_seconds=60), leak("bob's", owner="bob"), leak("unlisted")]
    cleaner = Playback(leaks)
    found = run(cleaner, min_age=60, rules=[{"owner": "bob"}], only=frozenset({"young", "old", "bob's"}))
    assert cleaner.acted_on == ["old"]
    assert [found[name].reason for name in ("young", "bob's")] == ["too_young", "excluded"]
    assert found["unlisted"].outcome_reason == "not_listed"


def test_what_a_leak_holds_waits_for_it(run):
    holder, held = Playback([leak("ghost", holds=("starter",))]), Playback([leak("child", held_by="ghost")])
    assert run(holder, held, clear=["k1"])["child"].outcome_reason == "holder_remains"
    assert held.leaked == {"starter": "ghost"}
    assert run(holder, held)["child"].outcome == "cleared"


@pytest.mark.parametrize(("along", "min_age", "going"), [(["k0"], 0, "ab"), ([], 0, ""), (["k0"], 10, "")])
def test_of_a_kind_that_is_taken_along_only_the_holders_of_a_due_leak_go(journal, along, min_age, going):
    orphans = Playback([leak("a"), leak("b"), leak("unrelated"), leak("of_a_kept_one")])
    held = leak("cgroup", age_seconds=5).held(["a", "b"])
    cgroups = Playback([held, leak("other", held_by="of_a_kept_one", owner="bob")])
    sweep = sweep_of(orphans, cgroups, min_age=min_age, rules=[{"owner": "bob"}])
    foreseen, looks = sweep.prove(0), sweep.prove(0)
    sweep.mark_would_clear(foreseen, ["k1"], along)
    sweep.clear(looks, ["k1"], journal, along)
    assert (orphans.acted_on, cgroups.acted_on) == (list(going), ["cgroup"] if going else [])
    marked = [one.id for look in foreseen.values() for one in look.findings if one.outcome == "would_clear"]
    assert marked == orphans.acted_on + cgroups.acted_on


def test_plan_and_diff_name_what_goes_with_a_leak():
    ghosts = Playback([leak("ghost"), leak("plain")])
    ghosts.belongings = lambda leaks: {"ghost": ["logical volume v", "job cgroup c"]}
    sweep = sweep_of(Parts("k", "host", {"startd": ghosts}, 30))
    looks = sweep.prove(0)
    sweep.mark_would_clear(looks, list(looks))
    sweep.list_belongings(looks)
    ghost = "ghost (no owner, job_gone), with its logical volume v, with its job cgroup c"
    lines = f"{{}} {ghost}\n{{}} plain (no owner, job_gone)"
    assert results.effects_of(looks, 10)["diff"]["before"] == lines.format("k", "k") + "\n"
    assert results.answer_of(looks["k0"], "host", 0)["leaks"] == lines.format("ghost", "plain")
    assert looks["k0"].findings[0].evidence.endswith("With it go its logical volume v and its job cgroup c.")


def test_a_leak_whose_id_changes_between_the_looks_is_cleared_by_its_part_and_frees_what_it_holds(run):
    forking = Playback([leak("first", lasting_id="family")], [leak("second", lasting_id="family")])
    held = Playback([leak("sandbox", held_by="first")], [leak("sandbox", held_by="second")])
    found = run(Parts("k", "host", {"one": forking}, 30), held)
    assert [(one.outcome, one.held_by) for one in found.values()] == [("cleared", None), ("cleared", "family")]


def test_an_excluded_leak_makes_no_leak_of_what_it_holds(run):
    later = Playback([])
    run(Playback([leak("ghost", owner="bob", holds=("starter",))]), later, rules=[{"owner": "bob"}])
    assert later.leaked == {}


def test_check_mode_names_the_same_leaks_and_acts_on_none():
    cleaners = Playback([leak("ghost")]), Playback([leak("child", held_by="ghost"), leak("b", held_by="other")])
    sweep = sweep_of(*cleaners)
    looks = sweep.prove(0)
    sweep.mark_would_clear(looks, list(looks))
    assert (
        results.effects_of(looks, 10)["diff"]["before"]
        == "k ghost (no owner, job_gone)\nk child (no owner, job_gone)\n"
    )
    assert [cleaner.acted_on for cleaner in cleaners] == [[], []]


def test_an_interrupted_clearing_is_journalled_and_fails(run, journal):
    found = run(Playback([leak("a"), leak("b")], breaks_after=1))
    assert "disk on fire" in found["b"].outcome_detail
    assert [(entry["event"], entry["id"], entry["outcome"]) for entry in entries(journal)] == [
        *(("intent", "a", "none"), ("intent", "b", "none")),
        *(("outcome", "a", "cleared"), ("outcome", "b", "failed")),
    ]


def test_nothing_is_cleared_that_cannot_be_journalled(run, tmp_path):
    (tmp_path / "log").write_text("a file where the folder should be")
    cleaner = Playback([leak("a")])
    assert run(cleaner)["a"].outcome == "failed"
    assert cleaner.acted_on == []


def test_a_line_cut_by_a_killed_run_spoils_no_later_entry(journal):
    journal.write("intent", [{"id": "a"}])
    with open(journal.path, "a") as file:
        file.write('{"format_ver')
    journal.write("intent", [{"id": "b"}])
    with open(journal.path) as file:
        assert json.loads(file.readlines()[-1])["id"] == "b"


def test_one_cleaner_holds_the_lock_at_a_time(tmp_path):
    path = str(tmp_path / "run" / "lock")
    with lock.host_lock(0, path), pytest.raises(lock.LockedError, match="Another cleaner"), lock.host_lock(0, path):
        pytest.fail("both hold it")
    with lock.host_lock(0, path):
        pass


def test_a_capped_list_keeps_totals_exact_and_hides_no_failure():
    flood = [leak(f"{n:04}", cost=Cost(disk_bytes=10)).ended("cleared", "quarantined") for n in range(1000)]
    rare = [leak("x").ended("failed", "not_removed"), leak("y").judged("unknown", "no_answer", "")]
    result = results.result_of(Look([*flood, *rare]), "host", 5)
    assert {"x", "y"} <= {one["id"] for one in result["findings"]}
    summary = result["summary"]
    assert (summary["leak"], summary["findings_omitted"], summary["quarantined_bytes"]) == (1001, 997, 10_000)
    assert summary["regained"]["disk_bytes"] == 0
