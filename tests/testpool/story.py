"""An administrator's whole round over some cases, recorded once so that many tests can ask about it."""

from dataclasses import dataclass

from .controller import Played, about, audit, remediate
from .pool import together

LEAK_KINDS = "ghost_slot,orphan_proc,spool"
OUR_TRACES = "ls -d /run/poolkeeper /var/log/poolkeeper /var/spool/condor.quarantine /root/.ansible 2>/dev/null || true"


@dataclass
class Story:
    cases: dict
    audited: Played
    checked: Played
    traces_before_clearing: str
    present_before_clearing: dict
    cleared: Played
    present_after_clearing: dict
    again: Played

    def findings(self, name, run, kind=None):
        case = self.cases[name]
        found = about(case, run.report["findings"])
        if not case.subjects and "sandbox" in case.facts:
            found = [
                one
                for one in run.findings(host=case.host.name)
                if one["details"].get("sandbox") == case.facts["sandbox"]
            ]
        return [one for one in found if kind in (None, one["kind"])]

    def verdicts(self, name, run):
        return {(one["verdict"], one["reason"], one["outcome"]) for one in self.findings(name, run)}


def presence(cases):
    return dict(zip(cases, together(*(case.present for case in cases.values()))))


def tell(pool, cases, **variables):
    """Audits, remediates in check mode, remediates, and remediates again."""
    variables = {"condor_cleanup_kinds": LEAK_KINDS, **variables}
    audited = audit(pool, **variables)
    checked = remediate(pool, "--check", "--diff", **variables)
    traces = "".join(host.run(OUR_TRACES) for host in pool.hosts.values())
    before = presence(cases)
    cleared = remediate(pool, "--diff", **variables)
    return Story(cases, audited, checked, traces, before, cleared, presence(cases), remediate(pool, **variables))


def ids(run, outcome):
    return {finding["id"] for finding in run.findings(outcome=outcome)}


def assert_looking_changed_nothing(story):
    assert story.audited.changed_hosts == set()
    assert story.traces_before_clearing == ""
    assert [name for name, present in story.present_before_clearing.items() if not present] == []


def assert_second_run_changed_nothing(story):
    assert story.again.changed_hosts == set()
    assert story.again.findings(verdict="leak") == []
