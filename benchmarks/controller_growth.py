"""The controller's CPU and memory from 200 to 2,000 hosts, whose replies are replayed from a real audit."""

import json
import tempfile
from pathlib import Path

from . import fleet, usage

RECORDING_PYTHON = f'#!/bin/sh\n/usr/bin/python3 "$@" | tee -a {usage.FOLDER}/replies\n'


def record(pool):
    """Each real host's replies, in the order of the modules that it ran, and the report of that audit."""
    for host in pool.hosts.values():
        host.write(f"{usage.FOLDER}/recording-python", RECORDING_PYTHON, "755")
    hosts = fleet.Fleet(pool, 2, ansible_python_interpreter=f"{usage.FOLDER}/recording-python")
    hosts.audit()
    texts = {name: host.run(f"cat {usage.FOLDER}/replies") for name, host in pool.hosts.items()}
    replies = {name: [line for line in text.splitlines() if line] for name, text in texts.items()}
    return {**replies, "report": json.loads((hosts.folder / "report.json").read_text())}


def write_replies(hosts, recorded):
    """Each node gets its own machine name, and the pool's answer has them all."""
    answer = json.loads(json.loads(recorded["cm"][1])["answer"])
    real_answers = {"ep1": answer["hosts"]["node0000"], "ep2": answer["hosts"]["node0001"]}
    for name, real in hosts.real_names.items():
        (hosts.folder / f"{name}.ping").write_text('{"ping": "pong"}')
        (hosts.folder / f"{name}.survey").write_text(recorded[real][0].replace(f"{real}.pool", f"{name}.pool"))
        if real in real_answers:
            answer["hosts"][name] = real_answers[real]
    answer["overview"]["machines"] = [f"{name}.pool.test" for name in hosts.real_names]
    (hosts.folder / "cm.query_pool").write_text(json.dumps({"answer": json.dumps(answer)}))


def replaying(hosts, recorded):
    """The environment for it."""
    write_replies(hosts, recorded)
    return {
        "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).with_name("plugins")),
        "BENCHMARK_REPLIES": str(hosts.folder),
    }


def measure(sheet, hosts, recorded):
    count, replay = len(hosts), replaying(hosts, recorded)
    used = hosts.audit(**replay)
    sheet.note(f"{count:,} hosts: audit", used)
    pinged = hosts.ping(**replay)
    sheet.note(f"{count:,} hosts: ansible -m ping", pinged)
    sheet.target("Audit, controller CPU over ping, with no host to wait for", used.cpu / pinged.cpu, 2)
    return used.cpu / count, used.peak_mb / count


def run(sheet, pool):
    fleet.start_jobs(pool)
    recorded = record(pool)
    with tempfile.TemporaryDirectory() as folder:
        nodes = [sheet.sized(count, least=5) - len(fleet.CENTRAL) for count in (200, 2_000)]
        fleets = [fleet.Fleet(pool, count, folder, ansible_connection="replay") for count in nodes]
        pool.destroy()  # its part is done
        costs = [measure(sheet, hosts, recorded) for hosts in fleets]
    for what, small, large in zip(("CPU", "Peak memory"), *costs):
        sheet.target(f"{what} for each host, large inventory over small", large / small, 1)
