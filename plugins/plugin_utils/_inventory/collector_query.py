"""Asking one collector through HTCondor's bindings."""

from __future__ import annotations

import multiprocessing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...module_utils._errors import BadOptionError, NoAnswerError, PoolkeeperError
from .._bindings.tokens import knobs_for
from .hosts import ATTRIBUTES, Answer

AD_TYPES = ("Master", "Startd", "Schedd", "Collector", "Negotiator")
NO_BINDINGS = "This needs HTCondor's Python bindings on the controller: pip install htcondor"


class Question(NamedTuple):
    constraint: str | None
    attributes: Sequence[str]


def ask(collector: str, question: Question, tokens: Sequence[str], timeout: float) -> Answer:
    """In a child process: the bindings cannot be interrupted, and keep settings and sessions for ever."""
    with knobs_for(tokens) as knobs, multiprocessing.get_context("fork").Pool(1) as child:
        try:
            return child.apply_async(_ask, (collector, question, knobs)).get(timeout)
        except multiprocessing.TimeoutError:
            raise NoAnswerError(f"no answer came within {timeout:g} s") from None


def configured_collectors() -> str:
    return str(_bindings().param.get("COLLECTOR_HOST") or "")


def _bindings() -> Any:
    try:
        import htcondor2
    except ImportError as error:
        raise PoolkeeperError(f"{NO_BINDINGS} ({error})") from error
    return htcondor2


def _ask(collector: str, question: Question, token_knobs: Mapping[str, str]) -> Answer:
    htcondor = _bindings()
    htcondor.param.update(token_knobs)
    constraint = question.constraint and _parsed(htcondor, question.constraint)

    def query(ad_type: str, where: str | None, attributes: Sequence[str]) -> list[dict[str, Any]]:
        try:
            ads = htcondor.Collector(collector).query(htcondor.AdType[ad_type], where, list(attributes))
        except htcondor.HTCondorException as error:
            causes = "It is down, out of reach, or refuses this " + ("token" if token_knobs else "host without a token")
            raise NoAnswerError(f"{error} {causes}") from None
        return [_plain(htcondor, ad, attributes) for ad in ads]

    attributes = (*ATTRIBUTES, *question.attributes)
    # A dynamic slot repeats its machine's attributes, and a pool has one for each job.
    ads = {ad_type: query(ad_type, "DynamicSlot =!= true", attributes) for ad_type in AD_TYPES}
    if not ads["Master"] and not ads["Startd"]:
        raise NoAnswerError("it knows no machine at all, so it may have only just started")
    if not constraint:
        return Answer(ads, None)
    return Answer(ads, {ad_type: query(ad_type, constraint, ["Machine"]) for ad_type in ("Master", "Startd")})


def _parsed(htcondor: Any, constraint: str) -> str:
    try:
        return str(htcondor.classad.ExprTree(constraint))
    except htcondor.classad.ClassAdException:
        raise BadOptionError(f"constraint accepts a ClassAd expression; got {constraint!r}") from None


def _plain(htcondor: Any, ad: Any, attributes: Sequence[str]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, htcondor.classad.Value):  # undefined or error
            return None
        if isinstance(value, list):
            return [plain(item) for item in value]
        return value if isinstance(value, (str, int, float)) else str(value)

    values = {}
    for name in attributes:
        with suppress(KeyError, UnicodeError):  # one machine's stray bytes must not cost the whole inventory
            values[name] = plain(ad[name])
    return values
