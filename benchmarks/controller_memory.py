"""The controller's memory in an audit of 5,000 nodes with 64 claims each, whose replies are replayed."""

import json
import tempfile

from . import controller_growth, fleet, triage


def with_full_nodes(recorded):
    """Each node's question is that of a node with 64 claims."""
    for name in "ep1", "ep2":
        reply = json.loads(recorded[name][0])
        survey = json.loads(reply["answer"])
        survey["questions"]["ghost_slot"] = triage.question_of(0, "ap1.pool.test")
        recorded[name][0] = json.dumps({**reply, "answer": json.dumps(survey)})
    return recorded


def leave_last_report(hosts, report):
    """A nightly audit also reads the report of the night before."""
    models = {name: {"ep1": "node0000", "ep2": "node0001"}.get(real, real) for name, real in hosts.real_names.items()}
    findings = [{**one, "host": name} for name in models for one in report["findings"] if one["host"] == models[name]]
    whole = {**report, "hosts": {name: report["hosts"][model] for name, model in models.items()}, "findings": findings}
    (hosts.folder / "report.json").write_text(json.dumps(whole))


def run(sheet, pool):
    fleet.start_jobs(pool)
    recorded = with_full_nodes(controller_growth.record(pool))
    with tempfile.TemporaryDirectory() as folder:
        hosts = fleet.Fleet(pool, sheet.sized(5_000), folder, ansible_connection="replay")
        pool.destroy()  # its part is done
        leave_last_report(hosts, recorded["report"])
        used = hosts.audit(**controller_growth.replaying(hosts, recorded))
    sheet.note(f"{len(hosts):,} hosts: audit", used)
    sheet.target("Its peak memory in MB", used.peak_mb, 400)
