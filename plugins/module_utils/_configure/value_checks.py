"""Values that HTCondor's reader accepts, and that end a daemon or stop every job once they are used."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._host import knob_values
from .._host.installation import Installation
from .._inspect.origins import Knob, TracedConfig
from . import knob_types
from .knobs import base_name

LARGEST_INT = 2**31 - 1
_RANGE = re.compile(r"(INT|LONG|DOUBLE)(?: from (\S+) to (\S+))?")
_BY_NAME = {  # the first that fits
    r"MAX_DEFAULT_LOG": "log_bytes",
    r"MAX_(?!NUM_|EVENT_|\w*HISTORY_)\w+_LOG": "log_size",
    r"SLOT_TYPE_\d+_(PARTITIONABLE|BACKFILL)": "flag",
    r"SEC_\w+_(AUTHENTICATION|ENCRYPTION|INTEGRITY|NEGOTIATION)": "security_level",
    r"(DCSTATISTICS|TRANSFER_IO_REPORT)_TIMESPANS": "timespans",
    r"PREEN_ARGS": "arguments",  # the master reads them only when preen is due, and ends then
}
_FORMS = {  # for each kind that needs no evaluation, what fits and what to say of the rest
    "log_size": (r"\d+\s*([bkgtshdw][a-z]*|m([bi][a-z]*)?)?", "is not a log size such as 10 Mb"),
    "log_bytes": (r"\d+\s*([bkgt][a-z]*|(?-i:M)|mi?b[a-z]*)?", "is not a log size such as 10 Mb; a time will not do"),
    "security_level": (r"[RPONYTF].*", "is not REQUIRED, PREFERRED, OPTIONAL or NEVER"),
    "timespans": (r"[\s,]*([^:\s,]+:\s*\d+([\s,]+|\Z))*", "is not a list such as 1m:60 1h:3600"),
}


class Rule(NamedTuple):
    kind: str  # number, flag, expression, decision, pattern, arguments, environment, or one of _FORMS
    low: float = -LARGEST_INT
    high: float = LARGEST_INT


def rule_for(knob: Knob, advertised: Collection[str] = (), daemons: Collection[str] = ()) -> Rule | None:
    """`advertised` has the knobs that go into an ad, and `daemons` the names in DAEMON_LIST."""
    name = base_name(knob.name)
    policy = re.sub(r"^SLOT(_TYPE_)?\d+(_\d+)?_", "", name)
    if policy in knob_types.EXPRESSIONS or policy in advertised:
        return Rule("decision" if policy in knob_types.DECISIONS else "expression")
    if name.endswith("_ENVIRONMENT") and name.removesuffix("_ENVIRONMENT") in daemons:
        return Rule("environment")
    if kind := next((kind for pattern, kind in _BY_NAME.items() if re.fullmatch(pattern, name)), None):
        return Rule(kind)
    if knob.expected == "BOOL" or name in knob_types.FLAGS:
        return Rule("flag")
    if name.endswith(("_REGEXP", "_REGEX")):
        return Rule("pattern")
    return Rule("number", 0, 1) if name in knob_types.FRACTIONS else _number_rule(name, knob.expected)


def _number_rule(name: str, expected: str) -> Rule | None:
    table = _RANGE.fullmatch(expected)
    low = 1 if name in knob_types.FROM_ONE else 0 if name in knob_types.FROM_ZERO else -LARGEST_INT
    if table and table[2]:
        return Rule("number", float(table[2]), float(table[3]))
    if (table and table[1] != "INT") or name in knob_types.NUMBERS:
        return Rule("number", -math.inf, math.inf)
    if table or low >= 0 or re.fullmatch(r"\w+_HOOK_\w+_TIMEOUT|NUM_SLOTS_TYPE_\d+|MAX_NUM_\w+_LOG", name):
        return Rule("number", low)
    return None


def bad_values(condor: Installation, config: TracedConfig) -> Iterator[tuple[Knob, str]]:
    """Each knob that the site has set, or whose default refers to one, with what is wrong with its value."""
    lists = ("STARTD_ATTRS", "STARTD_EXPRS", "SCHEDD_ATTRS", "MASTER_ATTRS")
    advertised = frozenset(word.upper() for name in lists for word in config.words(name))
    chosen = (knob for knob in config.knobs.values() if knob.value and _is_set_by_site(knob, config))
    daemons = [name.upper() for name in config.words("DAEMON_LIST")]
    ruled = [(knob, rule) for knob in chosen if (rule := rule_for(knob, advertised, daemons))]
    results = knob_values.evaluate(condor, [_question(knob.value, rule) for knob, rule in ruled])
    for (knob, rule), result in zip(ruled, results):
        if complaint := complaint_about(knob.value, rule, result):
            yield knob, complaint
    yield from _missing_values(config)


def _missing_values(config: TracedConfig) -> Iterator[tuple[Knob, str]]:
    subsystem = config.text("SUBSYSTEM").upper()
    for knob in map(config.knob, sorted(knob_types.REQUIRED.get(subsystem, ()))):
        if not knob.value and not knob.is_built_in:
            yield knob, "is empty, which does not bring back the default"
    for name in config.words("DAEMON_LIST") if subsystem == "MASTER" else ():
        if not config.text(name):
            yield config.knob("DAEMON_LIST"), f"has {name}, but no knob of that name gives its program"


def _is_set_by_site(knob: Knob, config: TracedConfig) -> bool:
    sources = [knob, *map(config.knob, re.findall(r"\$\((\w+)", knob.raw))]
    return not all(source.is_built_in for source in sources)


def _question(value: str, rule: Rule) -> str:
    if rule.kind == "pattern":
        # Only whether it compiles matters. HTCondor's tools leave a backslash alone, except before a quote.
        return 'regexp("{}(?:)", "")'.format(value.replace('"', "'"))
    if re.fullmatch(r"[-+]?\d+", value):  # read before any expression, so 010 is ten
        return str(int(value))
    return value if rule.kind in ("number", "flag", "expression", "decision") else "0"


def complaint_about(value: str, rule: Rule, result: str | None) -> str | None:
    """`result` is what `evaluate` made of the knob's question."""
    if rule.kind in _FORMS:
        form, complaint = _FORMS[rule.kind]
        return None if re.fullmatch(form, value, re.IGNORECASE | re.DOTALL) else complaint
    if rule.kind in ("arguments", "environment"):
        return _complaint_about_words(value, rule.kind)
    if rule.kind == "pattern":
        return None if result in ("true", "false") else "is not a valid regular expression"
    if rule.kind == "decision" and re.fullmatch(r'yes|no|on|off|t|f|undefined|"[^"]*"', value, re.IGNORECASE):
        return "is neither True nor False"
    if rule.kind in ("expression", "decision"):
        return None if result else "is not a valid ClassAd expression"
    try:
        number = float({"true": "1", "false": "0"}.get(result or "", result or ""))
    except ValueError:
        return "is neither True nor False" if rule.kind == "flag" else "is not a number"
    if rule.kind == "number" and not rule.low <= number <= rule.high:
        return f"is not in the range {rule.low:.10g} to {rule.high:.10g}"
    return None


def _complaint_about_words(value: str, kind: str) -> str | None:
    words = knob_values.environment_entries(value) if kind == "environment" else knob_values.arguments(value)
    if words is None:
        return "has a quote that is not closed, or text after the last one"
    if kind == "environment" and any(word.find("=") < 1 for word in words if word):
        return "has an entry that is not of the form NAME=value"
    return None
