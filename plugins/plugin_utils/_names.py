"""Every variable that the collection reads. Any other under its prefixes was meant to do something, and would not."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from ..module_utils._core.options import Options, as_given
from ..module_utils._errors import BadOptionError
from . import _configure_settings, _settings, _watch_settings
from ._report.delivery import settings as delivery

# Ansible reads these from the playbooks' own templates.
OF_PLAYBOOKS: Options = {
    "condor_hosts": as_given(type="str", default="all").described(
        "The host pattern that a playbook runs on. A value that is empty or leaves no host is refused. When C(report) "
        "merges slices, it is the pattern that they ran on, and a host of it that no slice reported is listed as "
        "failed."
    ),
    "condor_triage_collector": as_given(type="str").described(
        "With this, C(triage) asks the pool from the controller, through HTCondor's Python bindings. It names the "
        "pool's collectors as C(COLLECTOR_HOST) does. A token is taken from E(CONDOR_INVENTORY_TOKEN) or "
        "E(CONDOR_INVENTORY_TOKEN_FILE), or else from the controller's own HTCondor configuration."
    ),
    "condor_explain": as_given(type="str").described(
        "What C(explain) is to explain: a job id such as C(12), C(12.0) or C(ap1.example.org#12.0), a slot with its "
        "host, a user, a submitter or an accounting group."
    ),
    "condor_self_check_dir": as_given(type="path").described(
        "Where C(windows_self_check) makes its scratch folder, which is removed afterwards. By default "
        r"C(%SystemRoot%\Temp). Choose the drive that has the profiles."
    ),
    "condor_self_check_make_account": as_given(type="bool", default=False).described(
        "Whether C(windows_self_check) also makes a local account named C(condor-run-0<digits>), with a profile among "
        "the real ones and a process, and removes them."
    ),
}
_INPUTS = frozenset(
    (
        *_settings.variable_names(),
        *_configure_settings.VARIABLES,
        *_watch_settings.VARIABLES,
        *delivery.VARIABLES,
        *OF_PLAYBOOKS,
    )
)
KNOWN = _INPUTS.union(_settings.RESULTS)
_OURS = re.compile(r"condor[_-](?:clean[_-]?up|configure|report|watch|self[_-]check)[_-](.*)", re.IGNORECASE)
# What people look for among the variables, and Ansible has elsewhere.
_ELSEWHERE = {
    r"dry_?run|check(_mode|_only)?|no_?op|test|simulate|pretend|preview": "To change nothing, add --check.",
    r"(only_)?(hosts?|nodes?|limit|targets?)": "To choose hosts, use --limit or condor_hosts.",
    r"owners?|users?": "Did you mean condor_cleanup_only_owners, or its opposite, condor_cleanup_exclude_owners?",
    r"slots?": "Did you mean condor_cleanup_only_slots, or its opposite, condor_cleanup_exclude_slots?",
    r"(exclude|skip)_(hosts?|nodes?)": "To leave hosts out, use --limit 'all:!NAME'.",
}
LEAST_LIKENESS = 0.5


def refuse_unknown(defined: Iterable[object]) -> None:
    unknown = sorted(name for name in defined if isinstance(name, str) and name not in KNOWN and _OURS.match(name))
    if unknown:
        raise BadOptionError(" ".join(f"There is no variable {name}. {_hint(name)}" for name in unknown))


def _hint(name: str) -> str:
    for pattern, hint in _ELSEWHERE.items():
        if re.fullmatch(pattern, _ending(name)):
            return hint
    likeness, __, closest = max((_likeness(_ending(name), _ending(one)), _likeness(name, one), one) for one in _INPUTS)
    if likeness >= LEAST_LIKENESS:
        return f"Did you mean {closest}?"
    return "If it is one of your own, give it another prefix."


def _ending(name: str) -> str:
    return _OURS.sub(r"\1", name).lower().replace("-", "_")


def _likeness(one: str, other: str) -> float:
    """Of their letters, plus that of their words."""
    words, others = set(one.split("_")), set(other.split("_"))
    return SequenceMatcher(None, one, other).ratio() + len(words & others) / len(words | others)
