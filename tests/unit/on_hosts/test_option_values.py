"""Options as people type them, exclusions, and text that job owners chose."""

import json
import os
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import text, values
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.exclusions import Exclusions
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Traits
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from unit.leaks import finding

SEEDED = settings(derandomize=True, deadline=None, database=None)
READERS = [
    values.duration,
    values.age,
    values.time_limit,
    values.day,
    values.count,
    values.percent,
    values.flag,
    values.words,
]
FINDING = finding(
    "pid 7",
    owner="alice@pool.test",
    traits=Traits(("slot1_2@ep1.pool.test",), ("/usr/bin/sccache --start [x]",), ("/var/lib/condor/execute/dir_7",)),
)


@pytest.mark.parametrize(
    ("reader", "typed", "meant"),
    [
        *(
            (values.duration, *pair)
            for pair in [(0, 0), ("90s", 90), (" 30M\r\n", 1800), ("1.5 h", 5400), ("7d", 604800)]
        ),
        *((values.flag, *pair) for pair in [("false", False), ("0", False), ("Yes", True), (True, True)]),
        *((values.words, *pair) for pair in [("a, b", ["a", "b"]), ("\ufeffa\r\nb\r\n", ["a", "b"]), (7, ["7"])]),
        *((values.age, *pair) for pair in [(0, 0), ("0.0", 0), ("30m", 1800), ("6 MIN", 360), ("7D", 604800)]),
        *((values.retention, *pair) for pair in [("0", 0), ("6min", 360), ("2w", 1209600)]),
        (values.percent, "12.5%", 12.5),
        (values.count, "\x1c1", 1),
        (values.day, "2027/1/31", date(2027, 1, 31)),
    ],
)
def test_value_is_read_as_meant(reader, typed, meant):
    assert reader("option", typed) == meant


@pytest.mark.parametrize(
    ("reader", "typed"),
    [
        *((values.duration, typed) for typed in ["-1", "10 minutes", "", "1e9", "9" * 400, "\u0663d"]),
        *((values.percent, typed) for typed in ["nan", "101"]),
        *((values.age, typed) for typed in [7, "7", "0.5", "6M", "6 M\r\n", "6mo", ""]),
        *((values.retention, typed) for typed in [7, "6M", "6m"]),
        (values.time_limit, "0"),
        (values.count, "-1"),
        (values.flag, "maybe"),
        (values.day, "01/02/2027"),
        (values.words, "[a, b]"),
        (values.absolute_paths, "/a,b"),
    ],
)
def test_bad_value_is_refused_by_name(reader, typed):
    with pytest.raises(BadOptionError, match=r"^my_option accepts "):
        reader("my_option", typed)


@SEEDED
@given(st.sampled_from(READERS), st.one_of(st.text(), st.integers(), st.floats(), st.none(), st.lists(st.text())))
def test_any_value_is_read_or_refused_by_name(reader, typed):
    try:
        assert reader("my_option", typed) is not None
    except BadOptionError as error:
        assert str(error).startswith("my_option accepts ")


@pytest.mark.parametrize(
    ("rule", "protects"),
    [
        *(({"owner": pattern}, True) for pattern in ["alice", "ALICE@pool.test", "al*"]),
        *(({"owner": pattern}, False) for pattern in ["alic", "alice@elsewhere"]),
        *(({"slot": pattern}, pattern != "slot1") for pattern in ["slot1_2", "slot1_*@ep1*", "slot1"]),
        *(({"command": pattern}, True) for pattern in ["sccache", "/usr/bin/sccache --start [x]", "*--start*"]),
        ({"command": "cache"}, False),
        *(({"path": pattern}, True) for pattern in ["/var/lib/condor/", "*/dir_7", "/var/lib/condor/execute/dir_7/a"]),
        ({"path": "/var/lib/condor/execute/dir_77"}, False),
        ({"owner": "alice", "slot": "slot2"}, False),
        ({"owner": "alice", "until": str(date.today())}, True),
        ({"owner": "alice", "until": str(date.today() - timedelta(1))}, False),
    ],
)
def test_exclusion(rule, protects):
    assert bool(Exclusions("exclude", [rule]).matching(FINDING)) == protects


@pytest.mark.parametrize("rule", ["alice", {}, {"user": "alice"}, {"owner": " "}, {"reason": "why"}, {"path": "dir_7"}])
def test_exclusion_that_would_protect_nothing_is_refused(rule):
    with pytest.raises(BadOptionError, match=r"^exclude accepts"):
        Exclusions("exclude", [rule])


@SEEDED
@given(st.binary())
def test_any_name_becomes_one_printable_line_that_excludes_itself(name):
    shown = text.printable(os.fsdecode(b"x" + name + b"x"))
    assert shown.isprintable()
    assert json.loads(json.dumps(shown, ensure_ascii=False).encode()) == shown
    named = finding("1", traits=Traits((), (os.fsdecode(b"x" + name + b"x"),), ()))
    assert Exclusions("exclude", [{"command": shown}]).matching(named)
