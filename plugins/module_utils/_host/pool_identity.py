"""Which pool a host is in, as its collectors tell."""

from __future__ import annotations

import re
from contextlib import suppress

from .._errors import NoAnswerError
from .installation import Installation

USUAL_PORT = 9618
PATIENCE_SECONDS = 10  # every host asks, and a collector that is down must not hold up each for long
_ADDRESS = re.compile(r"<?(\[.*?\]|[^:?>]*)(?::(\d+))?")


def place_of(entry: str, machine: str = "", usual_port: int = USUAL_PORT) -> str:
    """An entry of COLLECTOR_HOST as its host, or as `machine`, with the port only if that is not the usual one."""
    match = _ADDRESS.match(entry)
    host, port = (match[1], int(match[2] or usual_port)) if match else (entry, usual_port)
    return (machine or host).lower().rstrip(".") + ("" if port == USUAL_PORT else f":{port}")


def ask_collector_names(condor: Installation) -> dict[str, str]:
    """For each entry of COLLECTOR_HOST that answers, the place that it gives. Hosts spell one collector many ways."""
    impatient = condor.with_timeout(min(condor.timeout, PATIENCE_SECONDS))
    usual_port = condor.config.integer("COLLECTOR_PORT") or USUAL_PORT
    places = {}
    for entry in condor.config.words("COLLECTOR_HOST"):
        only_this = {f"_CONDOR_{scope}COLLECTOR_HOST": entry for scope in ("", "TOOL.")}
        with suppress(NoAnswerError):  # not from its ads, which include those of other collectors
            said = impatient.run("condor_config_val", "-collector", "FULL_HOSTNAME", environment=only_this).split()
            if len(said) == 1:
                places[entry.lower()] = place_of(entry, said[0], usual_port)
    return places
