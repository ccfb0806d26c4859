"""IDTOKENS for the bindings."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...module_utils._core import values
from ...module_utils._core.text import decoded
from ...module_utils._errors import BadOptionError

VARIABLES = ("CONDOR_INVENTORY_TOKEN", "CONDOR_INVENTORY_TOKEN_FILE")
_TOKEN = re.compile(r"[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)


def tokens_in(text: str | None, path: str | None, names: tuple[str, str] = ("token", "token_file")) -> list[str]:
    """`names` are what the user knows these two by."""
    texts = {names[0]: text}
    if path:
        try:
            with open(path, "rb") as file:
                data = file.read()
        except OSError as error:
            raise values.refuse(names[1], path, f"a file that can be read ({error.strerror})") from error
        texts[names[1]] = decoded(data) or " "
    tokens = []
    for name, given in texts.items():
        lines = (line.partition("#")[0] for line in (given or "").splitlines())
        own = [word for line in lines for word in _TOKEN.findall(line)]
        if given and not own:  # the value stays out of the message, since it may be a secret all the same
            raise BadOptionError(f"{name} holds no IDTOKEN")
        tokens += own
    return tokens


def from_environment() -> list[str]:
    text, path = (os.environ.get(name, "") for name in VARIABLES)
    return tokens_in(text, os.path.expanduser(path), VARIABLES)


@contextmanager
def knobs_for(tokens: Sequence[str]) -> Iterator[dict[str, str]]:
    """With these knobs the bindings use the tokens. Without tokens they go by the controller's own configuration."""
    with tempfile.TemporaryDirectory() as folder:
        with open(os.open(os.path.join(folder, "tokens"), os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.writelines(f"{token}\n" for token in tokens)
        knobs = {
            "SEC_TOKEN_DIRECTORY": folder,
            "SEC_TOKEN_SYSTEM_DIRECTORY": folder,
            # Left optional, a query would go without the token, and the daemon would not prove itself.
            "SEC_CLIENT_AUTHENTICATION": "REQUIRED",
            "SEC_CLIENT_AUTHENTICATION_METHODS": "IDTOKENS",
        }
        yield knobs if tokens else {}
