"""The role's own options."""

from __future__ import annotations

from .._core import options, values
from .._core.options import Option, Options

LONGEST_INTERVAL = 600  # so that a check is never stale between two of its runs


def _interval(name: str, value: object) -> float:
    if not 10 <= (seconds := values.duration(name, value)) <= LONGEST_INTERVAL:
        raise values.refuse(name, value, "a duration from 10s to 10m")
    return seconds


WATCH: Options = {
    "state": options.choice("present", "absent", default="present").described(
        "V(absent) removes the check, its timer, its output and its slot attributes."
    ),
    "interval": Option({"type": "str", "default": "5m"}, _interval).described(
        "The mean time between two checks, from V(10s) to V(10m). Each wait is drawn from half of that to one and a "
        "half times that."
    ),
    "metrics_dir": Option({"type": "path"}, values.absolute_path).described(
        "The folder of the host's Prometheus textfile collector, in which each check writes "
        "C(poolkeeper_watch.prom). It must exist, and be writable only for root and system accounts."
    ),
}
