import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import PoolkeeperError
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import (
    folder,
    markdown,
    merge,
    metrics,
    page,
    saved,
    trend,
)
from testpool.schemas import validate
from unit.reports import HOSTILE, cleared, day, hostile, keeping, large, recorded, slice_of, totalled, unreachable

QUICK = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def write(report, where, number, previous=None, **changes):
    return folder.write_all({**report, "generated_at": day(number), **changes}, str(where), previous and str(previous))


def test_every_format_is_written_and_the_last_report_is_kept(tmp_path):
    first = write(recorded(), tmp_path, 1)
    assert {path.name for path in tmp_path.iterdir()} == {"report.json", "report.html", "report.md", "metrics.prom"}
    second = write(recorded(), tmp_path, 2)
    validate("report", second)
    assert json.loads((tmp_path / "report.json").read_text()) == second
    assert json.loads((tmp_path / "report.previous.json").read_text()) == first
    assert second["trend"]["previous_at"] == day(1)


@pytest.mark.parametrize("name", ["", "report.json"])
def test_the_last_report_can_be_named(tmp_path, name):
    (tmp_path / "old").mkdir()
    write(recorded(), tmp_path / "old", 1)
    write(recorded(), tmp_path, 2)
    assert write(recorded(), tmp_path, 3, tmp_path / "old" / name)["trend"]["previous_at"] == day(1)


def test_a_last_report_that_cannot_be_read_stops_nothing_and_is_not_lost(tmp_path):
    (tmp_path / "report.json").write_text("{half")
    assert "it is not JSON" in write(recorded(), tmp_path, 1)["notes"][0]
    assert (tmp_path / "report.previous.json").read_text() == "{half"
    assert "No such file" in write(recorded(), tmp_path, 2, tmp_path / "missing")["notes"][0]
    assert "No such file" in (tmp_path / "report.md").read_text()


def test_a_batch_is_compared_with_the_last_run_and_not_with_the_batch_before(tmp_path):
    write(slice_of(recorded(), "ep1"), tmp_path, 1, run_id="a")
    assert write(slice_of(recorded(), "ep1", "ep2"), tmp_path, 2, run_id="a")["trend"] is None
    write(slice_of(recorded(), "ap1"), tmp_path, 3, run_id="b")
    whole = write(recorded(), tmp_path, 4, run_id="b")["trend"]
    assert (whole["previous_at"], whole["new"]) == (day(2), 7)


def test_a_file_that_cannot_be_written_is_named_and_leaves_no_draft(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(PoolkeeperError, match=r"report\.html cannot be written: Is a directory"):
        write(recorded(), tmp_path, 1)
    assert {path.name for path in tmp_path.iterdir()} == {"report.json", "report.html", "report.md", "metrics.prom"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_is_read_as_editors_save_it(encoding):
    text = json.dumps(hostile("größe"), indent=2, ensure_ascii=False).replace("\n", "\r\n") + "\x1a"
    assert saved.parse(text.encode(encoding), "saved") == hostile("größe")


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda one: one.update(format_version=2), "format version 2, and this release reads 1"),
        (lambda one: one.update(generated_at="2027-01-31 06:00"), "generated_at is not a time with a zone"),
        (lambda one: one["findings"][3].pop("subject"), r"findings\[3\]\.subject is missing"),
        (lambda one: one["findings"][3]["cost"].update(cpus="1"), r"findings\[3\]\.cost\.cpus is not an amount"),
        (lambda one: one["findings"][3]["cost"].update(cpus=float("nan")), "NaN is not a number"),
        (lambda one: one["hosts"]["ep1"].update(status="fine"), r"hosts\.ep1\.status is not one of checked"),
    ],
)
def test_a_damaged_report_is_refused_with_the_place(spoil, why):
    report = recorded()
    spoil(report)
    with pytest.raises(saved.UnreadableReportError, match=why):
        saved.parse(json.dumps(report).encode(), "saved")


def places_in(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, item in items:
        yield (*path, key)
        yield from places_in(item, (*path, key))


def test_whatever_is_read_can_be_compared_merged_and_written():
    """Each value in turn is dropped or spoilt. The reader must refuse whatever would break a later step."""
    small = keeping(slice_of(hostile("x"), "ep2"), lambda one: one["verdict"] == "advice", generated_at=day(2))
    last = {**cleared(slice_of(recorded(), "ep1", "ep2")), "generated_at": day(1)}
    last["findings"][0]["outcome"] = "none"
    text = saved.as_text(trend.compared(small, last))
    accepted = 0
    for *path, key in places_in(json.loads(text)):
        for spoilt in "dropped", [[]]:
            part = report = json.loads(text)
            for step in path:
                part = part[step]
            part.pop(key) if spoilt == "dropped" else part.__setitem__(key, spoilt)
            with suppress(saved.UnreadableReportError):
                report = saved.parse(json.dumps(report).encode(), "saved")
                accepted += 1
                later = trend.compared({**small, "generated_at": day(3)}, report)
                for one in report, later, merge.merged([small, report]):
                    assert all(format.render(one) for format in (markdown, metrics, page))
    assert accepted > 20


def rendered(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [part for token in tokens for part in token.children or [token]]


PIECES = [*"`|\\*_<>[]()#!&~-@ \t\n\r\udcff\u202e", "```", "    ", "<b>", "www.example.org", HOSTILE]


@QUICK
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.lists(st.sampled_from(PIECES), max_size=8))
def test_in_markdown_nobody_elses_text_leaves_its_code(before, after):
    def outside_code(text):
        report = hostile(text)
        report["findings"] = [{**one, "owner": text.replace("@", "")} for one in report["findings"]]
        parts = rendered(markdown.render(report).encode().decode())
        return [(part.type, "" if part.type.startswith("code") else part.content) for part in parts]

    assert outside_code("".join([*before, "x", *after])) == outside_code("x")


def test_the_markdown_opens_with_the_answer():
    text = markdown.render(unreachable(cleared(recorded()), "ap2"))
    assert text.startswith("# 11 leaks on 3 hosts, all cleared\n")
    for words in "4 hosts checked, 1 not reached", "| Regained |     2 | 268.6 MiB | 24 MiB |", "kill -CONT 204":
        assert words in text
    assert text.index("## Needs a person (1)") < text.index("## Could not be checked (2)") < text.index("## Worst")


def test_the_markdown_of_a_large_pool_fits_a_ticket_and_owns_up_to_capped_lists():
    report = large(600, 3000)
    for host in report["hosts"].values():
        for totals in host["kinds"].values():
            totals["findings_omitted"] = 1
    text = markdown.render(report)
    assert len(text) < 10_000
    assert "at least" in text
    assert "1 more host in report.html" in text


def test_the_costliest_cause_is_told_first():
    report = recorded()
    files = [{**one, "verdict": "advice"} for one in report["findings"] if one["reason"] == "factory_file"]
    text = markdown.render(totalled(report, findings=files + report["findings"][-2:]))
    assert text.index("**Advice:** `ghost_slot`, 1 finding") < text.index("**Advice:** `spool`, 2 findings")


def test_a_clean_up_says_why_it_left_a_kind():
    assert "condor_cleanup_clear" not in markdown.render(recorded()) + markdown.render(cleared(recorded()))
    report = cleared(recorded())
    left = {**report["findings"][1], "kind": "win_profile", "outcome": "none"}
    text = markdown.render(totalled(report, findings=[*report["findings"], left]))
    assert "**1 leak** can go only if condor_cleanup_clear names win_profile." in text
    assert "Run the playbook windows_self_check" in text
    assert text.startswith("# 12 leaks on 3 hosts: 11 cleared, 1 left\n")
    assert "have not run on real Windows" in text


def test_no_command_in_the_markdown_is_cut_in_two():
    command = f"condor_rm -forcex -constraint '{' && '.join(['ClusterId == 1'] * 12)}'"
    report = recorded()
    report["findings"] = [{**one, "evidence": f"{'Word. ' * 12}Run `{command}`."} for one in report["findings"]]
    assert f"    `{command}`." in markdown.render(report).splitlines()
