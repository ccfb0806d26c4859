"""Triage, and an audit's query of the pool, with 100,000 made-up slots and a real job for each."""

import json
import tempfile
from pathlib import Path

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds import triage as screening
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared import watched
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.held_claims import checksums
from testpool import controller

from . import queues, usage
from .figures import require

SLOTS, GROUPS = 64, 200
ADDRESS = "<127.0.0.1:9?addrs=127.0.0.1-9&alias=node{node}.pool.test&noUDP&sock=startd_1234_abcd>"
CLAIM = ADDRESS + "#1700000000#{job}#..."
SLOT_COLUMNS = " ".join(("Name LastHeardFrom JobStart PublicClaimId RemoteScheddName", *watched.ATTRIBUTES))
JOB_COLUMNS = " ".join(("ClusterId", "ProcId", "JobUniverse", "JobStatus", *screening.ATTRIBUTES))


def advertise_groups(pool, groups, users=10):
    """Made-up accounting groups, and in each some submitters with a job that waits."""
    used = 'MyType = "Accounting"\nName = "{}"\nEffectiveQuota = 99.0\nIsAccountingGroup = {}\n'
    asks = 'MyType = "Submitter"\nName = "{}"\nMyAddress = "<127.0.0.1:9>"\nIdleJobs = 1\nWeightedIdleJobs = 1.0\n'
    names = [f"group_{number}" for number in range(groups)]
    submitters = [f"{name}.user{number}@pool.test" for name in names for number in range(users)]
    for command, ads in (
        ("UPDATE_ACCOUNTING_AD", [used.format(name, "@" not in name) for name in (*names, *submitters)]),
        ("UPDATE_SUBMITTOR_AD", map(asks.format, submitters)),
    ):
        pool.cm.run(f"condor_advertise -tcp -multiple {command} - >/dev/null", stdin="\n".join(ads))


def fill(pool, nodes):
    """The jobs are idle and hold the slots' claim ids, which is all that the queries read."""
    pool.cm.run("condor_off -daemon negotiator")
    pool.cm.configure("benchmark", "CLASSAD_LIFETIME = 7200\nUPDATE_INTERVAL = 3600")
    advertise_groups(pool, GROUPS)
    pool.ap1.configure("benchmark", f"{queues.LARGE_QUEUE}\nMAX_JOBS_PER_SUBMISSION = 10000000")
    claim = CLAIM.format(node="$INT(node)", job="$(Process)")
    description = (
        f'executable = /bin/true\nnode = $(Process) / {SLOTS}\n+PublicClaimId = "{claim}"\nqueue {nodes * SLOTS}\n'
    )
    cluster = pool.ap1.run("condor_submit -terse", "alice", description, timeout=3600).partition(".")[0]
    ads = f"python3 {usage.FOLDER}/advertise_slots.py {nodes} {SLOTS} {pool.ap1.fqdn} {cluster} >/tmp/ads"
    pool.cm.run(f"{ads} && condor_advertise -tcp -multiple UPDATE_STARTD_AD /tmp/ads >/dev/null", timeout=3600)


def question_of(node, schedd):
    claims = [CLAIM.format(node=node, job=node * SLOTS + slot) for slot in range(SLOTS)]
    startd = {
        "name": f"node{node}.pool.test",
        "address": ADDRESS.format(node=node),
        "time": 0,
        "slots": " ".join(f"slot1_{slot}" for slot in range(SLOTS)),
        "claims": {schedd: [SLOTS, checksums(claims)]},
    }
    return json.dumps({"startds": [startd], "has_stuck_starter": False, "min_age": 600})


def asked(pool, step, **request):
    """By a play, since the request is too long for a command line."""
    name, arguments = controller.internal(step, options={}, **request)
    with tempfile.TemporaryDirectory() as folder:
        save = {"copy": {"content": "{{ told.answer }}", "dest": f"{folder}/answer"}, "connection": "local"}
        save["vars"] = {"ansible_python_interpreter": "{{ ansible_playbook_python }}"}
        ask = {f"poolkeeper.htcondor.{name}": arguments, "register": "told"}
        ask["vars"] = {"ansible_python_interpreter": f"{usage.FOLDER}/timed-python"}
        Path(folder, "play.json").write_text(json.dumps([{"hosts": "cm", "gather_facts": False, "tasks": [ask, save]}]))
        controller.play(pool, f"{folder}/play.json")
        return usage.last_on(pool.cm), json.loads(Path(folder, "answer").read_text()), len(arguments["request"])


def on_controller(pool, hosts):
    """The further hosts have no suspects, so nothing connects to them."""
    with tempfile.TemporaryDirectory() as folder:
        more = {f"node{number}": {"ansible_host": "127.0.0.1", "ansible_port": 9} for number in range(hosts)}
        groups = {"all": {"hosts": more}, "condor_central_managers": {"hosts": {"cm": {}}}}
        Path(folder, "more.json").write_text(json.dumps(groups))
        command = ["ansible-playbook", "-i", pool.inventory, "-i", f"{folder}/more.json", "poolkeeper.htcondor.triage"]
        done = controller.run(pool, *usage.timed_here(record := Path(folder, "used"), *command), cwd=folder)
        require(f"the status of triage, which said {done.stdout[-500:]}", done.returncode, 0)
        return usage.read(record)


def run(sheet, pool):
    usage.equip(pool.cm)
    nodes = sheet.sized(100_000 // SLOTS + 1)
    fill(pool, nodes)
    listings = f"condor_status -af {SLOT_COLUMNS} | wc -l; condor_q -global -allusers -af {JOB_COLUMNS} | wc -l"
    peer, counts = usage.of_script(pool.cm, listings)
    require("slots and jobs", list(map(int, counts.split())), [nodes * SLOTS + 2, nodes * SLOTS])
    sheet.note(f"{nodes * SLOTS:,} slots and jobs: condor_status -af and condor_q -af", peer)

    used, answer, __ = asked(pool, "triage", kinds={kind: {} for kind in screening.KINDS})
    healthy = answer["survey"]["kinds"]["ghost_slot"]["summary"]["healthy"]
    require("healthy slots and suspects", (healthy, answer["suspects"]), (nodes * SLOTS, []))
    groups = [one for one in answer["overview"]["accounts"] if one["quota_cpus"]]
    require("groups and their idle jobs", [one["idle_jobs"] for one in groups], [10] * GROUPS)
    sheet.note("Triage, on the host that asks", used)
    sheet.target("Its CPU over the two listings", used.cpu / peer.cpu, 2)
    sheet.target("Its peak memory in MB", used.peak_mb, 300)

    questions = {f"node{node}": question_of(node, pool.ap1.fqdn) for node in range(nodes)}
    used, answer, size = asked(pool, "query_pool", questions={"ghost_slot": questions, "dead_node": {"cm": "null"}})
    settled = [own["ghost_slot"]["summary"]["healthy"] for own in answer["hosts"].values() if own.get("ghost_slot")]
    require("slots that an audit's query settled", sum(settled), nodes * SLOTS)
    sheet.note(f"An audit's query for {nodes:,} nodes, with a request of {size / 1e6:.1f} MB", used)

    small, large = (on_controller(pool, hosts) for hosts in (50, 5000))
    sheet.note("The playbook triage on the controller, 50 hosts", small)
    sheet.note("The same with 5,000 hosts", large)
