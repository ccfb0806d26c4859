"""tests/codes.yml has every code that the Python and C# source gives, and no other."""

import ast
import re
from itertools import pairwise
from pathlib import Path

import pytest
from code_tables import CODES, KINDS, OUTCOMES, VERDICTS, codes_of

PLUGINS = Path(__file__).parents[3] / "plugins"
STATES = {*VERDICTS, *OUTCOMES, *CODES["others"]["outcome"]}
# These look like codes where they stand, and are none.
NO_CODES = {"auto", "msg", "condor_schedd", "condor_startd", "htcondor_lv", "spool_version", "goes_for_room"}
NO_CODES |= {"escaped_children", "other_work"}  # the ends of load_from_{}
KINDS_IN_C_SHARP = {"Profile": "win_profile", "Orphan": "win_orphan_proc", "ExecuteDirs": "execute_dir"}


def listed_in(*sections):
    return {code for section in sections for group in section.values() if isinstance(group, dict) for code in group}


LISTED = listed_in(CODES["common"], CODES["others"], *map(codes_of, KINDS))


def words_of(node):
    """The single words that an expression can be, with `{}` for a part that is filled in."""
    if isinstance(node, ast.IfExp):
        return words_of(node.body) | words_of(node.orelse)
    if isinstance(node, ast.BoolOp):
        return set().union(*map(words_of, node.values))
    parts = node.values if isinstance(node, ast.JoinedStr) else [node] if isinstance(node, ast.Constant) else []
    word = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
    return {word} if re.fullmatch(r"[a-z_{}]*[a-z][a-z_{}]*", word) else set()


def in_the_place_of_a_code(node):
    """What follows a verdict or an outcome, what is called `reason`, and the code of `advice` and `unchecked`."""
    items = node.args if isinstance(node, ast.Call) else node.elts if isinstance(node, ast.Tuple) else []
    if isinstance(node, ast.Call) or len(items) > 2:
        yield from (second for first, second in pairwise(items) if words_of(first) & STATES)
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("advice", "unchecked"):
        yield from node.args[3:4]
    if isinstance(node, ast.keyword) and node.arg in ("reason", "outcome_reason"):
        yield node.value
    if isinstance(node, ast.Assign) and re.match(r"\(?reason\b|ghost\.step", ast.unparse(node.targets[0])):
        yield getattr(node.value, "elts", [node.value])[0]


def in_tables_and_records(tree):
    """Where a kind keeps a code until it makes the finding."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assign, ast.Return, ast.Yield)):
            choices = [node.value.body, node.value.orelse] if isinstance(node.value, ast.IfExp) else [node.value]
            yield from (item for one in choices if isinstance(one, ast.Tuple) for item in one.elts)
        elif isinstance(node, ast.Call) and re.fullmatch(r"[A-Z]\w+|_finding", ast.unparse(node.func)):
            yield from node.args
    for constant in (node.value for node in tree.body if isinstance(node, ast.Assign)):
        yield constant
        for key, value in zip(constant.keys, constant.values) if isinstance(constant, ast.Dict) else ():
            if not re.match(r"[Oo]ption|[A-Z_]+$", ast.unparse(value)):
                yield from (key, *getattr(value, "elts", [value]))


def codes_in_python(source, is_of_a_kind=True):
    tree = ast.parse(source)
    sure = {word for node in ast.walk(tree) for one in in_the_place_of_a_code(node) for word in words_of(one)}
    likely = {word for node in in_tables_and_records(tree) for word in words_of(node) if "_" in word.strip("_{}")}
    return (sure | likely if is_of_a_kind else sure) - STATES - set(KINDS) - NO_CODES


def codes_in_c_sharp(source):
    calls = r'(?:Judged|Ended)\("\w+", ([^,)]+)|(?:StandDown\(\w+,|Case\(|Check\(|step\(|reason =) ?([^,;]+)'
    return {code for found in re.findall(calls, source) for code in re.findall(r'"(\w+)"', "".join(found))}


@pytest.fixture(scope="module")
def given():
    """By file, the codes that it gives."""
    folders = [PLUGINS / "module_utils", PLUGINS / "plugin_utils/_run", PLUGINS / "plugin_utils/_windows"]
    python = [path for folder in folders for path in folder.rglob("*.py")]
    codes = {path: codes_in_python(path.read_text(), path.parents[1].name == "_kinds") for path in python}
    return codes | {path: codes_in_c_sharp(path.read_text()) for path in PLUGINS.rglob("*.cs")}


def allowed_in(path):
    named = [path.parent.name, *(kind for start, kind in KINDS_IN_C_SHARP.items() if path.name.startswith(start))]
    own = [codes_of(kind) for kind in named if kind in KINDS]
    return listed_in(CODES["common"], *own) if own else LISTED


def fillings(code, others):
    return {other for other in others if re.fullmatch(code.replace("{}", r"\w+"), other)}


def test_every_kind_is_listed():
    assert set(CODES["kinds"]) == set(KINDS)


def test_every_code_in_the_source_is_listed_with_its_kind(given):
    missing = [(path.name, code) for path, own in given.items() for code in own if not fillings(code, allowed_in(path))]
    assert missing == []


def test_every_listed_code_is_in_the_source(given):
    sources = [path for path in PLUGINS.glob("*_utils/**/*") if path.suffix in (".py", ".cs")]
    strings = {word for path in sources for word in re.findall(r'"(\w+)"', path.read_text())}
    patterns = {code for own in given.values() for code in own if "{}" in code}
    built = {pattern.replace("{}", word) for pattern in patterns for word in strings}
    assert LISTED - strings - built == set()


def test_codes_are_seen_however_they_are_written():
    python = """
TABLE = {"in_table": re.compile("x")}
def judge(leak):
    yield leak.ended("cleared", "one" if leak else "other", "Words.")
    yield Finding(reason=f"{leak.state}_built", details={"no_code": 1})
    yield unchecked(KIND, host, "subject", "unread", error)
    yield "in_pair", "Words."
"""
    assert codes_in_python(python) == {"in_table", "one", "other", "{}_built", "unread", "in_pair"}
    c_sharp = 'leak.Ended("failed", isLock ? "one" : "other", "Words"); Case("check", Check);'
    assert codes_in_c_sharp(c_sharp) == {"one", "other", "check"}
