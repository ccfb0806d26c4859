"""Dated reports, and the core-hours over them."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import folder, history, metrics, saved
from testpool.schemas import validate
from unit import reports

DAY = 86400


def ghost(name, cpus, age=100 * DAY, outcome="none"):
    leak = next(
        one for one in reports.recorded()["findings"] if (one["kind"], one["verdict"]) == ("ghost_slot", "leak")
    )
    cost = {"cpus": cpus, "memory_bytes": 0, "disk_bytes": 0}
    return {**leak, "id": name * 16, "cost": cost, "age_seconds": age, "outcome": outcome}


@pytest.fixture
def run(tmp_path):
    def run(day, *findings, hour=6, keep=10 * DAY, is_aside=False, run_id=None):
        mode = "remediate" if any(one["outcome"] == "cleared" for one in findings) else "audit"
        heading = {"generated_at": f"2026-01-{day:02}T{hour:02}:00:00+00:00", "run_id": run_id or f"{day:014}{hour:02}"}
        report = reports.totalled(reports.recorded(), findings=list(findings), mode=mode, **heading)
        (where := tmp_path / "partial" if is_aside else tmp_path).mkdir(exist_ok=True)
        return folder.write_all(report, str(where), str(tmp_path) if is_aside else None, keep, is_aside)

    return run


def hours(report):
    return report["history"]["lost_core_hours"], report["history"]["regained_core_hours"]


def dated(tmp_path):
    return sorted(path.name[:13] for path in (tmp_path / "history").iterdir())


def test_a_leak_counts_while_it_lasts_and_a_freed_core_for_a_day(run):
    assert hours(run(1, ghost("a", 2))) == (0, 0)
    assert hours(run(2, ghost("a", 2), ghost("b", 1), ghost("c", 4, age=3600))) == (2 * 24 + 12 + 4, 0)
    assert hours(run(2, ghost("a", 2, outcome="cleared"), hour=7)) == (66, 0)
    assert hours(run(2, hour=17)) == (66, 20)
    report = run(5)
    assert hours(report) == (66, 48)
    assert history.core_hour_words(report) == (
        "In the last 4 d, leaks took about 66 core-hours, and clearing gave back about 48 core-hours."
    )
    assert "\npoolkeeper_history_lost_core_seconds 237600\n" in metrics.render(report)
    validate("report", report)
    assert hours(run(13)) == (0, 0)


def test_a_partial_clean_up_counts_once_in_the_next_whole_report(run):
    run(1, ghost("a", 2), ghost("b", 1))
    run(1, ghost("a", 2, outcome="cleared"), ghost("b", 1), hour=18, is_aside=True)
    assert hours(run(2, ghost("b", 1))) == (2 * 12 + 24, 2 * 12)


def test_the_batches_of_one_run_count_and_are_dated_once(run, tmp_path):
    run(1, ghost("a", 2))
    run(2, ghost("a", 2), run_id="f" * 16)
    assert hours(run(2, ghost("a", 2), hour=7, run_id="f" * 16)) == (50, 0)
    assert dated(tmp_path) == ["2026-01-01T06", "2026-01-02T07"]


def test_dated_reports_open_and_go_in_time_and_nothing_else_does(run, tmp_path):
    first = run(1, ghost("a", 2))
    (path,) = (tmp_path / "history").iterdir()
    assert saved.read(str(path)) == first
    (tmp_path / "history/2020-mine.json.gz").write_text("")
    run(11)
    assert dated(tmp_path) == ["2020-mine.jso", "2026-01-01T06", "2026-01-11T06"]
    run(12)
    assert dated(tmp_path) == ["2020-mine.jso", "2026-01-11T06", "2026-01-12T06"]


def test_one_run_with_a_shorter_time_erases_nothing(run, tmp_path):
    run(1)
    run(2, keep=60, is_aside=True)
    run(3, keep=60)
    assert (run(4, keep=0)["history"], len(dated(tmp_path))) == (None, 3)
    run(5, keep=60)
    assert dated(tmp_path) == ["2026-01-05T06"]


def test_trouble_with_dated_reports_does_not_cost_the_report(run, tmp_path):
    run(1, ghost("a", 2))
    (tmp_path / "history" / f"2026-01-01T070000Z-remediate-{'e' * 16}.json.gz").write_bytes(b"\x1f\x8b\x08")
    assert hours(run(2, ghost("a", 2))) == (48, 0)
    (tmp_path / "history").rename(tmp_path / "moved")
    (tmp_path / "history").write_text("")
    assert run(3)["notes"][-1].startswith("The dated reports are not up to date")
