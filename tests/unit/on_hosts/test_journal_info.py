"""Questions to journals that are old, batched, rotated or damaged."""

import gzip
import json
import lzma

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import journal, options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect import journal_info
from unit.leaks import finding


def line(day, name, event="outcome", run="r1", **fields):
    heading = {"format_version": 1, "time": f"2026-01-{day:02}T06:00:00+00:00", "run": run, "event": event}
    return json.dumps({**heading, "id": name, "kind": "spool", "owner": "alice", "outcome": "cleared", **fields}) + "\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "JOURNAL_FILE", str(tmp_path / "journal.jsonl"))
    monkeypatch.setattr(journal, "WAITING_FILE", str(tmp_path / "run/journal.jsonl"))
    return tmp_path


def ask(**given):
    return journal_info.read_journal(options.read(journal_info.options_for(["spool", "ghost_slot"]), given), False)


def ids(**given):
    return "".join(entry.get("id", "-") for entry in ask(**given)["entries"])


def test_a_host_where_nothing_was_done_has_no_entries(folder):
    assert (ask()["entries"], ask()["is_whole"]) == ([], True)


def test_what_is_written_is_read_with_its_run(folder):
    run = {"id": "7f", "operator": "carol@ctl", "awx_job": "7", "plan": "plan.json"}
    for event in "intent", "outcome":
        journal.Journal(journal.JOURNAL_FILE, run).write(event, [finding("a", owner="bob@x").as_result("ep1")])
    told = ask(since="1h", owners="bob@x")
    assert [(one["event"], one["owner"]) for one in told["entries"]] == [("outcome", "bob")]
    assert [(one["run"], one["operator"], one["awx_job"], one["plan"]) for one in told["runs"]] == [(*run.values(),)]


def test_it_answers_by_time_kind_owner_job_and_run_for_each_format(folder):
    batch = {"id": ["c", "d"], "owner": ["bob", "carol"], "details.job_id": ["5.0", "6.0"]}
    (folder / "journal.jsonl").write_text(
        line(1, "a")
        + line(2, "b", kind="ghost_slot", owner="bob@pool.test", details={"global_job_id": "ap2#5.0#17"})
        + line(3, None, run="r2", format_version=2, batch=batch)
        + json.dumps({"format_version": 1, "time": "2026-01-04T06:00:00+00:00", "run": "r3", "event": "configured"})
    )
    assert ids() == "-dcba"
    assert ids(since="2026-01-02T06:00Z", until="2026-01-03T08:00+02:00") == "b"
    assert (ids(kinds="ghost_slot,configure"), ids(runs=["r2"]), ids(runs="r2", owners="carol")) == ("-b", "dc", "d")
    assert (ids(owners="bob"), ids(owners="bob@pool.test"), ids(owners="bob@far.org")) == ("cb", "cb", "c")
    assert (ids(jobs="5"), ids(jobs="ap2#5.0")) == ("cb", "b")
    told = ask(max_entries=0)
    assert (told["entries"], [one["entries"] for one in told["runs"]]) == ([], [1, 2, 2])
    assert (told["summary"]["entries_omitted"], told["summary"]["kinds"]["spool"]) == (5, {"cleared": 3})


def test_rotation_neither_repeats_an_action_nor_leaves_it_unfinished(folder):
    (folder / "journal.jsonl.2.gz").write_bytes(gzip.compress((line(1, "a") + line(2, "b", "intent")).encode()))
    (folder / "journal.jsonl-20260103.xz").write_bytes(lzma.compress(line(3, "b").encode()))
    (folder / "journal.jsonl").write_text("\0" * 99 + line(3, "b") + line(4, "c", "intent"))
    (folder / "run").mkdir()
    (folder / "run/journal.jsonl").write_text(line(5, "d"))
    assert (ids(), ids(until="2026-01-03T00:00Z")) == ("dcba", "a")
    assert (ask()["summary"]["kinds"], ask()["is_whole"]) == ({"spool": {"cleared": 3, "unfinished": 1}}, True)


def test_damage_costs_only_its_own_lines_and_is_told(folder):
    bad = [line(2, "x")[:40], "[1]", "null", line(2, "x", format_version=3), line(2, "x", time=5), line(2, "x", run=[])]
    (folder / "journal.jsonl").write_bytes("\n".join([line(1, "a"), *bad, line(3, "b")]).encode() + b"\xff\xfe")
    (folder / "journal.jsonl.1.gz").write_bytes(gzip.compress(line(4, "c").encode()) + b"\x1f\x8b\x08")
    told = ask()
    assert (ids(), told["is_whole"]) == ("cba", False)
    assert "journal.jsonl has 7 lines" in told["warnings"][0]
    assert "The rest of" in told["warnings"][1]


def test_a_copy_from_windows_is_read_by_its_path(folder):
    (folder / "copy.txt").write_text((line(1, "a") + line(2, "b")).replace("\n", "\r\n"), encoding="utf-16")
    assert ids(paths=[f"{folder}/c*"]) == "ba"


@pytest.mark.parametrize(
    "given",
    [{"since": "7"}, {"since": "01/02/2026"}, {"since": "1d", "until": "2d"}, {"kinds": "spol"}, {"owners": ""}],
    ids=str,
)
def test_a_doubtful_question_is_refused(folder, given):
    with pytest.raises(BadOptionError, match=f"^{next(iter(given))} "):
        ask(**given)
