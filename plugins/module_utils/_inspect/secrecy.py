"""Keeping passwords, keys, tokens and claim ids that a site has put into its configuration out of results."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._core.text import printable
from .origins import Knob, TracedConfig

HIDDEN = "(hidden)"
SHORTEST = 6  # a shorter value is hidden under its own name only: it would turn up in unrelated text
_SECRET_NAME = re.compile(r"PASSW|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|CLAIM_?ID|COOKIE|(KEYS?|_PASS|_PWD)(?![A-Z])")
_NAMES_A_PLACE = re.compile(r".*(FILE|DIR|DIRECTORY|DIRECTORY_\w+|PATH|URL|DOMAIN|TIMEOUT|INTERVAL|LIFETIME)")
_SHAPES = re.compile(
    r"eyJ[\w-]{4,}\.[\w-]+\.[\w-]*"  # a JSON web token
    r"|(?<=>)#\d+#\d+#\S+"  # a claim id, after its address
    r"|-----BEGIN [A-Z ]*KEY-----[\s\S]*?(?:-----END [A-Z ]*KEY-----|\Z)"
    r"|(?<=://)[^/\s:@]+:[^/\s@]+(?=@)"  # a login in a URL
)
_ARGUMENT = re.compile(r"(?i)((?:passw(?:or)?d|secret|token|key)=|-(?:password|secret|token|key) +|bearer +)[^\s&;]+")


def is_secret(knob: Knob) -> bool:
    name = knob.name.upper()
    is_plain = knob.is_built_in or knob.value.lower() in ("", "true", "false")
    return not is_plain and bool(_SECRET_NAME.search(name)) and not _NAMES_A_PLACE.fullmatch(name)


class Censor:
    """Hides the secrets of these configurations by value, so also where `$(...)` has copied them."""

    def __init__(self, configs: Iterable[TracedConfig] = ()) -> None:
        knobs = (knob for config in configs for knob in config.knobs.values())
        values = {knob.value.strip('"') for knob in knobs if is_secret(knob)}
        self._secrets = sorted((value for value in values if len(value) >= SHORTEST), key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        text = _ARGUMENT.sub(rf"\1{HIDDEN}", _SHAPES.sub(HIDDEN, text))
        return "\n".join(map(printable, text.replace("\t", " ").split("\n")))

    def all(self, result: Mapping[str, Any]) -> dict[str, Any]:
        return {printable(key): self._value(item) for key, item in result.items()}

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self.all(value)
        if isinstance(value, (list, tuple)):
            return [self._value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value
