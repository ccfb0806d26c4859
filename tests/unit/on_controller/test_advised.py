"""Every command that the collection tells a person to run is run by a pool test, or is listed here with the reason.

Source puts a command, or a line to write, between backticks. A test takes it from the printed text with a function of
testpool/advised.py, to which it gives the command's form.
"""

import ast
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]
PLUGINS = CHECKOUT / "plugins"
NOT_RUN = {}
# Parts of the strings that have a command outside backticks.
BARE = {
    "pip install htcondor": "tests install nothing; scripts/setup installs that very package",
    'rm -f "$file"': "a script that the collection runs itself",
}
# What is between backticks and is no advice. `{}` is the words of a job, a process or a log.
QUOTED = {
    "module_utils/_kinds/black_hole/causes.py": {"{}"},
    "module_utils/_kinds/false_suspension/judge.py": {"{}"},
    "module_utils/_kinds/orphan_proc/families.py": {"{}"},
    "module_utils/_kinds/removed_job/judge.py": {"{}", "LeaveJobInQueue = {}"},
    "module_utils/_inspect/logs/judge.py": {"{}"},
}
NO_MESSAGES = ("modules/", "doc_fragments/", "plugin_utils/_report/markdown.py")
PROGRAMS = r"condor_[a-z_]+|kill|rm|rmdir|find|du|chmod|chown|chattr|umount|docker|journalctl|lv[a-z]+|ansible[a-z-]*"
KEYWORD = re.compile(rf"(?!(?:{PROGRAMS}|reboot)$)\w+")
BARE_COMMAND = re.compile(rf"\b(?:(?:{PROGRAMS}) --?[a-zA-Z]|systemctl [a-z]|(?:pip|apt|apt-get|dnf) install)")


def texts_in(source):
    """Each string but documentation and patterns, with `{}` for the values in it."""
    tree = ast.parse(source)
    left_out = set()
    for node in ast.walk(tree):
        is_manual = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("DOCUMENTATION", "EXAMPLES")
        if is_manual or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            left_out.add(node.value)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).startswith("re."):
            left_out.update(ast.walk(node))
        elif isinstance(node, ast.JoinedStr) and node not in left_out:
            left_out.update(node.values)
            yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in left_out:
            yield re.sub(r"\{\w+\}", "{}", node.value)


def forms_in(source):
    return {form for text in texts_in(source) for form in text.split("`")[1::2] if not KEYWORD.fullmatch(form)}


def bare_commands_in(source):
    return [text for text in texts_in(source) if BARE_COMMAND.search(" ".join(text.split("`")[::2]))]


def forms_followed_in(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    arguments = (one for call in calls if ast.unparse(call.func) in ("follow", "printed") for one in call.args)
    return {argument.value for argument in arguments if isinstance(argument, ast.Constant)}


@pytest.fixture(scope="module")
def sources():
    named = {str(path.relative_to(PLUGINS)): path for path in PLUGINS.rglob("*.py")}
    return {name: path.read_text() for name, path in named.items() if not name.startswith(NO_MESSAGES)}


def test_each_advised_command_is_run_by_a_pool_test(sources):
    advised = set().union(*(forms_in(source) - QUOTED.get(name, set()) for name, source in sources.items()))
    followed = set().union(*(forms_followed_in(path.read_text()) for path in CHECKOUT.glob("tests/pool/*.py")))
    assert advised - followed == set(NOT_RUN)


def test_no_command_is_advised_without_backticks(sources):
    bare = [text for source in sources.values() for text in bare_commands_in(source)]
    assert [text for text in bare if not any(part in text for part in BARE)] == []


def test_windows_code_advises_no_command():
    """No test could run it on real Windows."""
    files = [path for suffix in ("cs", "ps1", "psm1") for path in PLUGINS.rglob(f"*.{suffix}")]
    lines = [
        line for path in files for line in path.read_text().splitlines() if not line.lstrip().startswith(("/", "#"))
    ]
    assert lines
    assert [line for line in lines if re.search(r'"[^"]*`[^"`]+`[^"]*"', line)] == []


def test_advice_is_seen_however_it_is_written():
    source = '''
def advise(host):
    """Not `condor_drain`."""
    return f"Run `condor_off {host} " "-fast`", "or `kill {pid}`".format(pid=1), f"or condor_rm -all on {host}"
WORDS = "Use `when`, or `condor_drain`."
'''
    assert forms_in(source) == {"condor_off {} -fast", "kill {}", "condor_drain"}
    assert bare_commands_in(source) == ["or condor_rm -all on {}"]
