"""What daemons make of a knob that holds an expression, a program's arguments or its environment."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._errors import NoAnswerError

if TYPE_CHECKING:
    from .installation import Installation

_KEYWORDS = ("true", "false", "undefined", "error", "is", "isnt")
_TOKEN = re.compile(
    r""""(?:\\.|[^"\\])*"|/\*.*?\*/|//[^\n]*|\d[\w.]*|(?P<name>[A-Za-z_][\w.]*)(?P<call>\s*\()?|'(?P<quoted>\w+)'""",
    re.ASCII | re.DOTALL,
)
_VARYING_FUNCTIONS = ("time", "random", "eval", "unresolved")


def attributes_in(expression: str) -> list[str]:
    """Those that it refers to, with any scope such as `MY.`."""
    names = (token["name"] or token["quoted"] for token in _TOKEN.finditer(expression) if not token["call"])
    return [name for name in names if name and name.lower() not in _KEYWORDS]


def is_constant(expression: str) -> bool:
    """A daemon may evaluate a knob against an ad, and then come to another result than we do without one."""
    called = (token["name"].lower() for token in _TOKEN.finditer(expression) if token["call"])
    return not attributes_in(expression) and not any(name in _VARYING_FUNCTIONS for name in called)


def arguments(value: str) -> list[str] | None:
    """None for a quote that is not closed, or for text after the last one."""
    return _quoted_words(value) if value.startswith('"') else value.split()


def environment_entries(value: str) -> list[str] | None:
    """Each should be NAME=value. None as for arguments."""
    if value.startswith('"'):
        return _quoted_words(value)
    return [entry.lstrip() for entry in re.split(r"[;\n]", value) if entry.strip()]


def _quoted_words(value: str) -> list[str] | None:
    """In double quotes, blanks separate the words and single quotes join them. A doubled quote stands for itself."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', value)
    if not quoted or quoted[1].count("'") % 2:
        return None
    words = re.findall(r"(?:[^\s']|'[^']*')+", quoted[1].replace('""', '"'))
    return [re.sub(r"'((?:[^']|'')*)'", lambda part: part[1].replace("''", "'"), word) for word in words]


def evaluate(condor: Installation, expressions: Sequence[str]) -> list[str | None]:
    """By HTCondor's own parser, in one call: a number, `true`, `false` or `other`; None for bad syntax."""
    questions = ["1", *expressions]  # the first shows that the program understood us
    environment = {f"_CONDOR_POOLKEEPER_{number}": _probe(text) for number, text in enumerate(questions)}
    macros = [f"@{number} $EVAL(POOLKEEPER_{number})" for number in range(len(questions))]
    output = condor.run(
        "condor_config_val", "-macro", *macros, environment={**environment, "CONDOR_CONFIG": "ONLY_ENV"}
    )
    answers = dict(re.findall(r"^@(\d+) is:(\S+)$", output, re.MULTILINE))
    if answers.get("0") != "1":
        raise NoAnswerError("condor_config_val cannot evaluate expressions, so no value can be checked")
    return [answers.get(str(number)) for number in range(1, len(questions))]


def _probe(text: str) -> str:
    """The text stands in round and in curly brackets, so that an unbalanced one such as `1) + (2` does not parse."""
    text += "\n" if "//" in text else ""  # a comment must not take in what follows
    is_plain = "isInteger(pk_value) || isReal(pk_value) || isBoolean(pk_value)"
    answer = f'strcat("is:", ifThenElse({is_plain}, pk_value, "other"))'
    return f"[pk_value = ({text}); pk_list = {{{text}}}; pk_answer = {answer}].pk_answer"
