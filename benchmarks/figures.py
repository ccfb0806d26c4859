"""Printing figures beside their targets. A missed target is a result; wrong work is an error."""

from dataclasses import dataclass


@dataclass
class Sheet:
    scale: float
    met: int = 0
    missed: int = 0

    def sized(self, count, least=1):
        return max(least, round(count * self.scale))

    def note(self, what, value):
        print(f"  {what:75} {value}", flush=True)

    def target(self, what, value, most):
        is_met = value <= most
        self.met += is_met
        self.missed += not is_met
        self.note(what, f"{round(value, 3):g}, target at most {most:g}: {'met' if is_met else 'MISSED'}")


def require(what, found, expected):
    """A figure counts only if the work was done."""
    if found != expected:
        raise RuntimeError(f"{what}: expected {expected}, found {found}")
