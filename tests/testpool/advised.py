"""Doing what the collection tells a person to do, from the very text that it printed.

A form is what the source has between backticks, with `{}` for each value. The unit tests in test_advised.py fail
unless a pool test names each form of the source in a call of one of these functions.
"""

import re


def printed(text, form):
    """The one command or line of that form in the text."""
    pattern = ".*".join(map(re.escape, form.split("{}")))
    found = {part for part in text.split("`")[1::2] if re.fullmatch(pattern, part)}
    assert len(found) == 1, f"`{form}` is not once in: {text}"
    return found.pop()


def follow(host, text, form, user="root"):
    """Runs that command, which must succeed, and returns its output."""
    command = printed(text, form)
    done = host.attempt(command, user)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def blocks_of(page):
    """The code blocks of a page of the manual."""
    return re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
