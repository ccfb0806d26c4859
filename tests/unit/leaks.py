"""Findings for tests that are not about what the guards read, and a cleaner's last step by itself."""

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import cleaner as core
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.exclusions import Exclusions
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import DOES_NOT_APPLY, Finding, Traits

NO_TRAITS = Traits(slots=(), commands=(), paths=())


def finding(name, **fields):
    """A leak, unless the fields say otherwise."""
    said = {
        "id": name,
        "kind": "k",
        "subject": name,
        "verdict": "leak",
        "reason": "job_gone",
        "evidence": "It is gone.",
    }
    guarded = {"owner": DOES_NOT_APPLY, "age_seconds": DOES_NOT_APPLY, "traits": NO_TRAITS, "job": name}
    return Finding(**{**said, **guarded, **fields})


def clear(cleaner, leaks, *rules):
    """Yields each leak as it ended, whether the last look spared it or the cleaner acted."""
    spared = []
    for ended in core.clear(cleaner, leaks, Exclusions("exclude", rules), spared.append, lambda *__: None):
        while spared:
            yield spared.pop(0)
        yield ended
    yield from spared
