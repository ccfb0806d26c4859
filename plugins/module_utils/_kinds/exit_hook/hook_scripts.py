"""Does a hook redirect its output before it reads the job ad? A reading of its text, and so a heuristic."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

_SHELL = re.compile(r"#!.*\b(?:ba|da|k|z|a)?sh\b")
_COMMAND_START = re.compile(r"\$\(|`|;|&&|\|\||\b(?:while|until|if|then|do|else)\s|[{(]\s")
# A process substitution inherits the pipes, and so keeps them open.
_REDIRECTION = re.compile(r"(?:^|(?<=\s)([12&])|(?<![\d&>]))(?:>>?|>\|)(&?)\s*(?!\s|>)(\S+)")
_NAMES_STDIN = re.compile(r"/dev/stdin|/dev/fd/0|<&0")
# For each program that can read standard input, how many operands it takes before the first file.
_READERS = {"cat": 0, "sort": 0, "head": 0, "tail": 0, "grep": 1, "egrep": 1, "sed": 1, "awk": 1}
_ALWAYS_READERS = ("read", "mapfile", "readarray", "tee", "tr")
_OTHER_READ = re.compile(r"\bstdin\b|<>|\bfileinput\.|\binput\(|\bos\.read\(\s*0", re.IGNORECASE)
_OTHER_REDIRECTIONS = {
    "1": re.compile(r"\bdup2\(.*,\s*(?:1|sys\.stdout\.fileno\(\))\s*\)|\b(?:open|close)\W+STDOUT\b"),
    "2": re.compile(r"\bdup2\(.*,\s*(?:2|sys\.stderr\.fileno\(\))\s*\)|\b(?:open|close)\W+STDERR\b"),
}


def early_redirection(script: str) -> int | None:
    """The number of the line after which both output pipes are closed, if nothing has read the ad by then."""
    if not script.startswith("#!"):
        return None
    is_shell = bool(_SHELL.match(script))
    closed: set[str] = set()
    for number, statement in _statements(script, is_shell):
        if _shell_reads(statement) if is_shell else _OTHER_READ.search(statement):
            return None
        if is_shell:
            closed = _after_exec(statement, closed)
        else:
            closed |= {stream for stream, pattern in _OTHER_REDIRECTIONS.items() if pattern.search(statement)}
        if closed == {"1", "2"}:
            return number
    return None


def _statements(script: str, is_shell: bool) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(script.split("\n"), 1):
        code = re.sub(r"(?:^|\s)#.*", "", line)
        if is_shell:
            # A substitution inside a redirection, such as $(date), must not cut the exec in two.
            code = re.sub(r"\$\([^()]*\)|`[^`]*`", "X", code) if code.lstrip().startswith("exec ") else code
        for statement in _COMMAND_START.split(code) if is_shell else [code]:
            yield number, statement.strip()


def _after_exec(statement: str, closed: set[str]) -> set[str]:
    if not re.match(r"exec\b", statement):
        return closed
    closed = set(closed)
    for source, duplicates, target in _REDIRECTION.findall(statement):
        is_both = source == "&" or (duplicates and not source and not target.isdigit() and target != "-")
        streams = {"1", "2"} if is_both else {source or "1"}
        stays_open = target.startswith("(") or (duplicates and target.isdigit() and target not in closed)
        closed = closed - streams if stays_open else closed | streams
    return closed


def _shell_reads(statement: str) -> bool:
    if _NAMES_STDIN.search(statement) and not statement.startswith("exec"):
        return True
    lexer = shlex.shlex(statement, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    try:
        for word in lexer:
            if word.startswith("<"):
                return False
            if word[:1] in ("|", ">", ")", "&"):
                break
            words.append(word)
    except ValueError:  # the statement was cut out of a quoted substitution
        pass
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    program = words[0].rpartition("/")[2] if words else ""
    operands = [word for word in words[1:] if not word.startswith("-") and not word.isdigit()]
    return program in _ALWAYS_READERS or len(operands) <= _READERS.get(program, -1)
