import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import saved, trend
from testpool.schemas import validate
from unit.reports import cleared, day, keeping, recorded, slice_of, totalled, unreachable

GHOST = "slot1_2@ep1.pool.test"


def nights(*reports, days=None):
    """The last one, after each was compared with the saved one before it."""
    last = None
    for number, report in zip(days or range(1, 32), reports):
        compared = trend.compared({**report, "generated_at": day(number)}, last)
        last = saved.parse(saved.as_text(compared).encode(), "saved")
    validate("report", last)
    return last


def mark(report, subject=GHOST):
    return next(one["trend"] for one in report["findings"] if one["subject"] == subject)


def subjects(report, state):
    return [one["subject"] for one in report["trend"][state]]


def without_ghost():
    return keeping(recorded(), lambda one: one["subject"] != GHOST)


def with_ghost(**fields):
    findings = [{**one, **fields} if one["subject"] == GHOST else one for one in recorded()["findings"]]
    return totalled(recorded(), findings=findings)


def no_ghosts():
    return keeping(recorded(), lambda one: one["kind"] != "ghost_slot")


def test_a_first_report_marks_nothing():
    report = nights(recorded())
    assert report["trend"] is None
    assert [one["trend"] for one in report["findings"]] == [None] * 15


def test_the_same_thing_persists_and_keeps_its_first_date():
    report = nights(recorded(), recorded(), recorded())
    assert mark(report) == {"state": "persisting", "first_seen": day(1), "returns": 0}
    assert [report["trend"][name] for name in ("new", "persisting", "recurring", "gone")] == [0, 13, 0, []]
    assert mark(report, "pid 311") is None


def test_another_thing_of_the_same_cause_has_come_back_and_of_another_is_new():
    assert mark(nights(recorded(), with_ghost(id="1" * 16, owner="carol")))["state"] == "new"
    assert mark(nights(recorded(), with_ghost(id="1" * 16, host="ep2")))["state"] == "new"
    report = nights(cleared(recorded()), no_ghosts(), cleared(with_ghost(id="1" * 16)), with_ghost(id="2" * 16))
    assert mark(report) == {"state": "recurring", "first_seen": day(4), "returns": 2}


def test_a_cause_is_forgotten_after_two_weeks_unless_the_last_report_has_it():
    assert mark(nights(recorded(), no_ghosts(), recorded(), days=[1, 2, 15]))["state"] == "recurring"
    assert mark(nights(recorded(), no_ghosts(), no_ghosts(), recorded(), days=[1, 2, 16, 17]))["state"] == "new"
    assert mark(nights(cleared(recorded()), recorded(), days=[1, 31]))["state"] == "recurring"


def test_what_was_looked_for_and_not_found_is_gone_once():
    assert subjects(nights(recorded(), without_ghost()), "gone") == [GHOST]
    assert subjects(nights(recorded(), without_ghost(), without_ghost()), "gone") == []
    assert subjects(nights(cleared(recorded()), without_ghost()), "gone") == []


@pytest.mark.parametrize("verdict", ["kept", "unknown"])
def test_what_is_only_judged_otherwise_is_not_gone(verdict):
    assert subjects(nights(recorded(), with_ghost(verdict=verdict)), "gone") == []


def changed(change):
    report = without_ghost()
    change(report["hosts"]["ep1"])
    return report


BLIND = {
    "unreachable": unreachable(recorded(), "ep1"),
    "outside the limit": slice_of(recorded(), "ep2"),
    "kind left out": changed(lambda host: host["kinds"].pop("ghost_slot")),
    "kind not checked": changed(lambda host: host.update(not_checked=["ghost_slot"])),
    "failed later": changed(lambda host: host.update(status="failed")),
    "list capped": changed(lambda host: host["kinds"]["ghost_slot"].update(findings_omitted=1)),
    "no answer": with_ghost(id="1" * 16, subject="ep1", verdict="unknown", reason="no_answer", owner=None),
}


@pytest.mark.parametrize("blind", BLIND.values(), ids=BLIND)
def test_what_could_not_be_seen_is_not_gone_and_is_remembered(blind):
    report = nights(recorded(), blind, blind)
    assert subjects(report, "gone") == []
    assert GHOST in subjects(report, "unverified")
    assert mark(nights(recorded(), blind, blind, recorded())) == {
        "state": "persisting",
        "first_seen": day(1),
        "returns": 0,
    }
    assert subjects(nights(recorded(), blind, without_ghost()), "gone") == [GHOST]


def test_what_a_capped_list_may_have_left_out_is_not_called_new():
    assert mark(nights(BLIND["list capped"], recorded())) is None


def test_a_report_of_another_pool_or_a_later_one_is_not_compared_with():
    other = recorded()
    for host in other["hosts"].values():
        host["htcondor"]["pool"] = "elsewhere"
    for report, why in (nights(other, recorded()), "another pool"), (nights(*[recorded()] * 2, days=[2, 1]), "later"):
        assert report["trend"] is None
        assert why in report["notes"][0]


def test_the_time_of_the_last_success_outlasts_runs_that_fail():
    nobody = unreachable(recorded(), *recorded()["hosts"])
    assert nights(recorded(), with_ghost(outcome="failed"), nobody)["last_success_at"] == day(1)
    assert nights(nobody, unreachable(recorded(), "ep1"))["last_success_at"] == day(2)
    assert nights(nobody)["last_success_at"] is None
