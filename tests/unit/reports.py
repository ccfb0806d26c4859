"""Reports for tests, made of the findings that were recorded from a real pool."""

import copy
import json
import random
from pathlib import Path

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import findings as sweep
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.results import add_up, summary_of
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.model import STATUSES
from unit import leaks

RECORDED = Path(__file__).with_name("recorded") / "report.json"
HOSTILE = (
    "</script><script>alert(1)</script><img src=x onerror=alert(2)> \"' {{ 7 * 7 }} {% raw %} | `` [a](b) @all \\ <!--"
)
RESTORE = {"command": 'ansible ap1 -a \'{"ids":  "<1>"}\'', "purge_after": "2027-01-09T06:00:00+00:00"}
GROUP = {
    "name": "group_a",
    "pool": "cm.pool.test",
    "is_submitter": False,
    "is_kept_waiting": True,
    "idle_jobs": 3,
    "quota_cpus": 10,
    "charged_cpus": 10,
    "leaked_cpus": 2,
    "regained_cpus": 0,
    "excess_cpus": 1,
}
COMMANDS = {
    "controller": "admin.example.org",
    "clear": "cd '/a  b' && ansible-playbook -i '<hosts>' remediate",
    "clear_named": "ansible-playbook -e condor_cleanup_clear=removed_job remediate",
    "copy_plan": "cp plan.json approved.json",
    "apply_plan": "ansible-playbook -e condor_cleanup_plan=approved.json remediate",
    "plan_expires_at": "2027-01-02T06:00:00+00:00",
}


def recorded():
    return json.loads(RECORDED.read_text())


def day(number):
    return f"2027-01-{number:02}T06:00:00+00:00"


def totalled(report, **changes):
    """With changes, and with totals that agree with its findings."""
    report = {**copy.deepcopy({**report, "findings": []}), "findings": report["findings"], **changes}
    looks = {
        (name, kind): sweep.Look(healthy=totals["healthy"])
        for name, host in report["hosts"].items()
        for kind, totals in host["kinds"].items()
    }
    for one in report["findings"]:
        fields = {name: one[name] for name in ("id", "kind", "subject", "verdict", "reason", "evidence", "outcome")}
        finding = leaks.finding(
            one["id"], **fields, outcome_reason=one["outcome_reason"], cost=sweep.Cost(**one["cost"])
        )
        looks.setdefault((one["host"], one["kind"]), sweep.Look()).findings.append(finding)
    by_kind = {}
    for (name, kind), look in looks.items():
        totals = report["hosts"][name]["kinds"][kind] = summary_of(look, len(look.findings))
        by_kind.setdefault(kind, []).append(totals)
    kinds = {kind: add_up(totals) for kind, totals in by_kind.items()}
    statuses = [host["status"] for host in report["hosts"].values()]
    hosts = {"total": len(statuses), **{status: statuses.count(status) for status in STATUSES}}
    return {**report, "summary": {**add_up(kinds.values()), "kinds": kinds, "hosts": hosts}}


def keeping(report, wanted, **changes):
    return totalled(report, findings=[one for one in report["findings"] if wanted(one)], **changes)


def slice_of(report, *names, **changes):
    hosts = {name: copy.deepcopy(report["hosts"][name]) for name in names}
    return keeping(report, lambda one: one["host"] in names, hosts=hosts, **changes)


def unreachable(report, *names, **changes):
    lost = {"status": "unreachable", "detail": "No route to host", "htcondor": None, "switched_off": None}
    hosts = {**copy.deepcopy(report["hosts"]), **{name: {**lost, "kinds": {}} for name in names}}
    return keeping(report, lambda one: one["host"] not in names, hosts=hosts, **changes)


def cleared(report, **changes):
    ending = {"outcome": "cleared", "outcome_reason": "deleted"}
    findings = [{**one, **ending} if one["verdict"] == "leak" else one for one in report["findings"]]
    return totalled(report, findings=findings, mode="remediate", **changes)


def hostile(text=HOSTILE):
    """Every text that a job, a user or a host could choose is this one."""
    report = recorded()
    texts = dict.fromkeys(("subject", "owner", "evidence", "outcome_detail", "prevention"), text)
    findings = [{**one, **texts, "details": {"command": text, text: [text]}} for one in report["findings"]]
    findings[1]["outcome"] = "failed"
    findings[2].update(outcome="cleared", outcome_reason="quarantined", restore={**RESTORE, "command": text})
    report["hosts"]["ep1"].update(switched_off=text, htcondor={**report["hosts"]["ep1"]["htcondor"], "pool": text})
    report["hosts"][text] = {"status": "failed", "detail": text, "htcondor": None, "switched_off": None, "kinds": {}}
    return totalled(
        report,
        findings=findings,
        commands={**dict.fromkeys(COMMANDS, text), "plan_expires_at": day(2)},
        run_id="0123456789abcdef",
        operator=text,
        groups=[{**GROUP, "name": text}],
        brakes=[{"kind": "spool", "pool": text, "detail": text}],
        exemptions=[{**report["exemptions"][0], "rule": text, "reason": text}],
        inventory={"only_in_collector": [text], "only_in_inventory": [text]},
    )


def large(hosts, findings, seed=1):
    """A clean-up of a large pool. Some racks are worse than the others, and one is out of reach."""
    report, dice = recorded(), random.Random(seed)
    names = [f"node{number:04}.example.org" for number in range(hosts)]
    down = names[hosts // 2 :][: hosts // 100]
    leaking = [name for place, name in enumerate(names) if name not in down and (place % 400 < 60 or place % 7 == 0)]
    listed = []
    for number in range(findings):
        one = dice.choices(report["findings"], [1 + 40 * (one["verdict"] == "leak") for one in report["findings"]])[0]
        host = dice.choice(leaking)
        one = {**one, "id": sweep.stable_id(seed, number), "host": host, "subject": f"{one['subject']}.{number}"}
        one.update(owner=f"user{int(dice.paretovariate(1))}", age_seconds=dice.randrange(10**6))
        one["cost"] = {part: amount * dice.randrange(1, 9) for part, amount in one["cost"].items()}
        if one["verdict"] == "leak":
            outcome = "failed" if number % 5000 == 7 else "held_back" if host.endswith("00.example.org") else "cleared"
            detail = {"failed": "It is still there.", "held_back": "Too many leaked at once.", "cleared": ""}[outcome]
            one.update(outcome=outcome, outcome_detail=detail)
        listed.append(one)
    everyone = {name: copy.deepcopy(report["hosts"]["ep1"]) for name in names}
    return unreachable({**report, "hosts": everyone, "findings": listed}, *down, mode="remediate")
