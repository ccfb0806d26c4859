"""What holds for every kind in the catalogue, through the same `Run` as on a host.

A kind that can clear needs a case in kind_cases.py. The Windows kinds are cleared by C#, whose guards run the table
of tests/policy_cases.yml, so here they have only their declarations checked.
"""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.cleaner import Cleaner
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.exclusions import MATCHERS
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Finding, Look, unchecked
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.parts import Parts
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.policy import Budget
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import runs
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.catalogue import KINDS
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.kind import Kind
from unit.leaks import NO_TRAITS, finding
from unit.on_hosts import test_execute_guards, test_ghost_guards, test_orphan_guards
from unit.on_hosts.kind_cases import CASES, Condor

# The fixtures that the cases ask for.
pool, execute_node, process_node = test_ghost_guards.pool, test_execute_guards.node, test_orphan_guards.node

ON_LINUX = [name for name, kind in KINDS.items() if not kind.is_of_windows]
CLEARABLE = [name for name in ON_LINUX if KINDS[name].can_clear]
NEVER_CLEARED = [name for name in ON_LINUX if not KINDS[name].can_clear]
LIMITS = options.limits(min_age="0", budget_count=1000, budget_percent=100)
GUARDED = {"owner": "alice", "age_seconds": 60, "traits": NO_TRAITS, "job": "7.0"}


def having(option):
    return [name for name in CLEARABLE if option in KINDS[name].options]


@pytest.fixture
def clean(monkeypatch):
    """One run as root, with no lock and no journal. `meanwhile` happens between the proof and the clearing."""

    def clean(kind, condor, check_mode=False, seen_before=None, meanwhile=lambda: None, **given):
        journal = SimpleNamespace(write=lambda event, entries: event == "intent" and meanwhile())
        monkeypatch.setattr(runs, "installation", lambda __: condor)
        monkeypatch.setattr(runs, "os", SimpleNamespace(geteuid=lambda: 0))
        monkeypatch.setattr(runs, "host_lock", nullcontext)
        monkeypatch.setattr(runs, "switched_off", lambda: None)
        monkeypatch.setattr(runs, "Journal", lambda run: journal)
        settings = options.read({**options.SWEEP, **kind.options}, {"confirm_delay": "0", "min_age": "0", **given})
        return runs.Run(settings, [(kind, {})]).clean([kind.name], check_mode, seen_before)[kind.name]

    return clean


@pytest.fixture
def case(name, request, monkeypatch):
    assert name in CASES, f"{name} can clear, so it needs a case in kind_cases.py"
    return CASES[name](request, monkeypatch)


@pytest.fixture
def ends(name, case, clean):
    """How the case's findings end in one run, and whether its leak is untouched."""

    def ends(**given):
        look = clean(KINDS[name], case.condor, **case.options, **given)
        return list(map(end_of, look.findings)), case.is_untouched()

    return ends


def end_of(found):
    if found.verdict != "leak":
        return f"{found.verdict} {found.reason}"
    return f"held_back {found.outcome_reason}" if found.outcome == "held_back" else found.outcome


@pytest.mark.parametrize("name", CLEARABLE)
class TestKindThatCanClear:
    def test_its_leak_is_cleared(self, ends):
        assert ends() == (["cleared"], False)

    def test_check_mode_only_names_it(self, ends):
        assert ends(check_mode=True) == (["would_clear"], True)

    def test_one_look_is_not_enough(self, ends):
        assert ends(seen_before=frozenset()) == (["kept seen_once"], True)

    def test_it_goes_only_if_it_is_listed(self, name, case, clean, ends):
        assert ends(only=["another"]) == (["held_back not_listed"], True)
        (leak,) = clean(KINDS[name], case.condor, check_mode=True, **case.options).findings
        assert ends(only=[leak.id]) == (["cleared"], False)

    def test_the_last_look_spares_what_is_needed_again(self, case, ends):
        assert ends(meanwhile=case.make_it_needed) == ([case.then_ends], True)

    def test_each_exclusion_that_applies_protects_it(self, name, case, clean, ends):
        (leak,) = clean(KINDS[name], case.condor, check_mode=True, **case.options).findings
        shown = {
            "owner": leak.owner,
            "slot": leak.traits.slots,
            "command": leak.traits.commands,
            "path": leak.traits.paths,
        }
        assert set(case.protected_by) == {key for key in MATCHERS if shown[key]}
        for key, pattern in case.protected_by.items():
            assert ends(exclude=[{key: pattern}]) == (["kept excluded"], True), key
        assert ends(exclude=[{key: "/another"} for key in MATCHERS]) == (["cleared"], False)

    def test_it_counts_against_the_pools_budget(self, name, case, clean):
        look = clean(KINDS[name], case.condor, check_mode=True, **case.options)
        assert [len(jobs) for jobs in look.leaked_jobs().values()] == [1]


@pytest.mark.parametrize("name", having("min_age"))
def test_leak_that_is_too_young_stays(case, ends):
    assert ends(min_age="365d") == (["kept too_young"] if case.lists_young_ones else [], True)


@pytest.mark.parametrize("name", having("budget_count"))
def test_leak_over_the_budget_stays_until_that_is_lifted(ends):
    assert ends(budget_count=0, budget_percent=0) == (["held_back budget"], True)
    assert ends(budget_count=0, budget_percent=0, ignore_budgets=True) == (["cleared"], False)


def test_only_a_drain_does_without_limits():
    assert [name for name, kind in KINDS.items() if kind.limits_that_do_not_apply] == ["stuck_node"]


def test_a_kind_comes_after_those_that_can_hold_its_leaks():
    order = list(KINDS)
    assert [name for name, kind in KINDS.items() if not set(kind.held_by) <= set(order[: order.index(name)])] == []


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.is_of_windows])
def test_windows_kind_has_every_limit_and_is_cleared_only_when_named(name):
    kind = KINDS[name]
    assert (kind.clearing, set(LIMITS) <= set(kind.options), bool(kind.pool_budget)) == ("when_named", True, True)


class Trial(Cleaner):
    """It finds a thousand leaks, and clears whatever it is handed without a look of its own."""

    def __init__(self, make=finding):
        self.make, self.names, self.cleared = make, [str(number) for number in range(1000)], []

    def look(self, leaked):
        return Look([self.make(name) for name in self.names])

    def act(self, due):
        for leak in due:
            self.cleared.append(leak.id)
            yield leak.ended("cleared", "deleted")


def trial_kind(cleaner, **declared):
    return Kind(
        **{"name": "k", "title": "trials", "daemons": ("STARTD",), "options": {}, **declared},
        cleaner=lambda *__: cleaner,
    )


def clearable(cleaner):
    return trial_kind(cleaner, clearing="by_default", options=LIMITS, pool_budget=Budget(1, 1))


@pytest.mark.parametrize("name", NEVER_CLEARED)
class TestKindThatIsNeverCleared:
    def test_it_has_no_way_of_acting(self, name):
        kind = KINDS[name]
        cleaner = kind.cleaner(Condor(kind.daemons[0]), options.read({**options.SWEEP, **kind.options}, {}))
        parts = cleaner._parts.values() if isinstance(cleaner, Parts) else [cleaner]
        assert {type(part).act for part in parts} == {Cleaner.act}

    def test_nothing_would_be_cleared_if_it_had(self, name, clean):
        trial, kind = Trial(), KINDS[name]
        look = clean(replace(kind, cleaner=lambda *__: trial), Condor(kind.daemons[0]), ignore_budgets=True)
        assert (set(map(end_of, look.findings)), trial.cleared) == ({"held_back never_cleared"}, [])


def test_kind_that_declares_nothing_clears_nothing(clean):
    trial = Trial()
    look = clean(trial_kind(trial), Condor("STARTD"))
    assert (len(look.findings), sum(one.is_due for one in look.findings), trial.cleared) == (1000, 0, [])


@pytest.mark.parametrize("forgotten", [*LIMITS, "pool_budget"])
def test_kind_that_can_clear_cannot_forget_a_limit(forgotten):
    limits = {name: option for name, option in LIMITS.items() if name != forgotten}
    with pytest.raises(TypeError, match=f"lacks {forgotten}$"):
        trial_kind(None, clearing="when_named", options=limits, pool_budget=None if limits == LIMITS else Budget(1, 1))


@pytest.mark.parametrize("forgotten", GUARDED)
def test_kind_that_forgets_what_a_guard_reads_is_unknown(clean, forgotten):
    given = {name: value for name, value in GUARDED.items() if name != forgotten}
    trial = Trial(lambda name: Finding(name, "k", name, "leak", "job_gone", "It is gone.", **given))
    look = clean(clearable(trial), Condor("STARTD"))
    assert (list(map(end_of, look.findings)), trial.cleared) == (["unknown internal_error"], [])


def test_kind_that_takes_no_last_look_is_given_one(clean):
    trial = Trial()
    clean(clearable(trial), Condor("STARTD"), meanwhile=lambda: trial.names.remove("7"))
    assert (len(trial.cleared), "7" in trial.cleared) == (999, False)


def test_exclusion_that_matches_only_at_the_last_look_protects_any_kind(clean):
    owners = {}
    trial = Trial(lambda name: finding(name, owner=owners.get(name, "alice")))
    clean(clearable(trial), Condor("STARTD"), exclude=[{"owner": "bob"}], meanwhile=lambda: owners.update({"7": "bob"}))
    assert (len(trial.cleared), "7" in trial.cleared) == (999, False)


@pytest.mark.parametrize(
    "build",
    [
        lambda: unchecked("k", "host", "x", "no_answer", "").judged("leak", "job_gone", ""),
        lambda: unchecked("k", "host", "x", "no_answer", "")._replace(verdict="leak"),
        lambda: finding("x")._replace(age_seconds=None),
        lambda: finding("x", owner=""),
        lambda: finding("x", job=""),
    ],
)
def test_there_is_no_other_way_to_a_leak_that_the_guards_cannot_read(build):
    with pytest.raises(TypeError, match="lacks its owner"):
        build()
