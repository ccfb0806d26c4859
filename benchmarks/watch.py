"""The check of watch on a clean node with 64 jobs, and a triage of 5,000 watched nodes of which 10 leak."""

import json
import tempfile
from statistics import median

from testpool import controller
from testpool.provoke import orphans
from testpool.provoke.stage import wait_for

from . import fleet, queues, usage
from .figures import require

JOBS, ROUNDS, NODES, DIRTY = 64, 7, 5000, 10
PROGRAM = "/usr/local/sbin/poolkeeper-watch"
AD = """MyType = "Machine"
Name = "slot1@{name}"
Machine = "{name}"
MyAddress = "<127.0.0.1:9?alias={name}>"
MyCurrentTime = {now}
State = "Unclaimed"
PoolkeeperLeaks = {leaks}
PoolkeeperUnknown = 0
PoolkeeperCheckedAt = {now}

"""


def on_a_node(sheet, pool):
    host, jobs = pool.ep1, sheet.sized(JOBS)
    usage.equip(host)
    host.configure("benchmark", f"NUM_CPUS = {JOBS}")
    host.run("systemctl restart condor")
    wait_for(host, 'condor_status -direct "$(head -n 1 /var/log/condor/.startd_address)" | grep -q slot1')
    queues.keep_busy(pool.ap1, host, jobs)
    wait_for(host, f"[ $(pgrep -c -O 10 -xf 'sleep 3600') -ge {jobs} ]")  # young processes are read more than once
    controller.play(pool, "watch", "--limit", "ep1")
    rounds = [usage.of_script(host, f"exec {PROGRAM} --publish")[0] for __ in range(ROUNDS)]
    require("what it published", host.run("head -n 2 /run/poolkeeper-watch/ad"), "Leaks = 0\nUnknown = 0")
    used = usage.Usage(*map(median, zip(*rounds)))
    sheet.note(f"One check of a clean node with {jobs} jobs", used)
    sheet.note("The same kinds, as an audit sends them", by_ansible(host))
    sheet.target("The check's CPU seconds", used.cpu, 0.5)
    sheet.target("Its peak memory in MB", used.peak_mb, 50)
    controller.play(pool, "watch", "--limit", "ep1", condor_watch_state="absent")
    pool.ap1.run("condor_rm -all")


def by_ansible(host):
    kinds = json.loads(host.run(f"{PROGRAM} --json"))["kinds"]
    name, arguments = controller.internal("survey", kinds={one: {} for one in kinds}, options={}, leaves_to_pool=False)
    return usage.of_module(host, name, **arguments)[0]


def on_the_controller(sheet, pool):
    """The dirty nodes are names for ep2, which has an orphan."""
    orphans.prepare(pool)
    orphans.after_exit(pool, on=pool.ep2)
    pool.cm.run("condor_off -daemon negotiator")
    pool.cm.configure("benchmark", "CLASSAD_LIFETIME = 7200\nUPDATE_INTERVAL = 3600")
    nodes = sheet.sized(NODES, least=2 * DIRTY)
    with tempfile.TemporaryDirectory() as folder:
        hosts = fleet.Fleet(pool, nodes, folder)
        names = [name for name in hosts.real_names if name not in fleet.CENTRAL]
        dirty = [name for name in names if hosts.real_names[name] == "ep2"][:DIRTY]
        now = pool.cm.run("date +%s")
        pool.cm.write("/tmp/ads", "".join(AD.format(name=name, now=now, leaks=int(name in dirty)) for name in names))
        pool.cm.run("condor_advertise -tcp -multiple UPDATE_STARTD_AD /tmp/ads >/dev/null", timeout=3600)
        used, report = hosts.triage(condor_cleanup_min_age="0")
        require("nodes", report["watch"], {"clean": nodes - DIRTY, "reporting": DIRTY, "stale": 0, "not_watched": 2})
        require("hosts visited", sorted(report["hosts"]), [*dirty, "the pool"])
        require("orphans", report["summary"]["kinds"]["orphan_proc"]["leak"], DIRTY)
        sheet.note(f"Triage of {nodes:,} watched nodes, of which {DIRTY} leak", used)
    return used


def beside_ping(sheet, pool, used):
    """Ping's cost grows at least as the hosts do, so a twentieth of them costs at most a twentieth."""
    nodes = sheet.sized(NODES, least=2 * DIRTY) // 20
    pinged = fleet.Fleet(pool, max(0, nodes - len(fleet.CENTRAL))).ping()
    sheet.note(f"ansible -m ping on {nodes:,} of them, over SSH", pinged)
    sheet.target("Triage, controller CPU over twenty times that", used.cpu / (20 * pinged.cpu), 0.05)


def run(sheet, pool):
    on_a_node(sheet, pool)
    beside_ping(sheet, pool, on_the_controller(sheet, pool))
