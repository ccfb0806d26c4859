"""The inventory plugin against real collectors."""

import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from testpool.controller import run
from testpool.podman import SUITES
from testpool.pool import ROLES
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("trixie")]

EVERYONE = {f"{name}.pool.test" for name in ROLES}
EXECUTE = {"ep1.pool.test", "ep2.pool.test"}
TEMPLATE = "{{ 7 * 7 }}"


def source(pool, path=None, **options):
    path = path or Path(tempfile.mkdtemp(dir=pool.folder), "pool.yml")
    path.write_text(json.dumps({"plugin": "poolkeeper.htcondor.collector", "collectors": [pool.cm.address], **options}))
    return path


def listed(pool, *arguments, environment=None, fails=False, **options):
    """The controller has no HTCondor configuration, as in an execution environment."""
    own = {"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1", "CONDOR_CONFIG": os.devnull, **(environment or {})}
    command = ["ansible-inventory", "--list", "-i", source(pool, **options), *arguments]
    done = subprocess.run(
        command, env={**pool.environment(), **own}, input="", capture_output=True, text=True, timeout=300, check=False
    )
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    found = json.loads(done.stdout or "{}", object_hook=lambda one: one.get("__ansible_unsafe", one))
    return SimpleNamespace(
        hosts=found.get("_meta", {}).get("hostvars", {}),
        groups={name: set(group["hosts"]) for name, group in found.items() if "hosts" in group},
        messages=" ".join(done.stderr.split()),
    )


def advertise(pool, command, ad_type, machine, more=""):
    ad = (
        f'MyType = "{ad_type}"\nName = "{machine}"\nMachine = "{machine}"\nMyAddress = "<{pool.ep2.address}:1>"\n{more}'
    )
    pool.cm.run(f"cat >/tmp/ad; condor_advertise {command} /tmp/ad", stdin=ad)
    constraint = shlex.quote(f'Machine == "{machine}"')
    until(lambda: pool.cm.run(f"condor_status -any -constraint {constraint} -af Name"), f"the ad of {machine}")


@pytest.fixture(scope="module", autouse=True)
def racks(pool):
    until(lambda: set(pool.cm.run("condor_status -master -af Machine").split()) == EVERYONE, "every master")
    pool.ep2.configure("rack", f'Rack = "r7"\nNote = "{TEMPLATE}"\nRule = Rack + 1\nSTARTD_ATTRS = Rack Note Rule')
    until(lambda: "r7" in pool.cm.run("condor_status -af Rack"), "the rack of ep2")


def test_hosts_are_grouped_by_role_system_and_version(pool):
    found = listed(
        pool,
        attributes=["rack", "TotalMemory", "Rule", "NoSuchThing"],
        compose={"ansible_host": "condor_address"},
        groups={"big": "condor_ad.TotalMemory | default(0) > 16000"},
        keyed_groups=[{"key": "condor_ad.rack", "prefix": "rack"}],
    )
    version = pool.cm.run("condor_version").split()[1]
    assert version.startswith(SUITES[pool.suite])
    (platform,) = [name for name in found.groups if name.startswith("condor_platform_debian")]
    assert found.groups == {
        "condor": EVERYONE,
        "condor_central_managers": {"cm.pool.test"},
        "condor_access_points": {"ap1.pool.test", "ap2.pool.test"},
        "condor_execute_points": EXECUTE,
        "condor_os_linux": EVERYONE,
        platform: EVERYONE,
        "condor_version_" + "_".join(version.split(".")[:2]): EVERYONE,
        "big": EXECUTE,
        "rack_r7": {"ep2.pool.test"},
    }
    ep2 = found.hosts["ep2.pool.test"]
    assert (ep2["ansible_host"], ep2["condor_version"]) == (pool.ep2.address, version)
    assert ep2["condor_ad"] == {"rack": "r7", "TotalMemory": 16384, "Rule": "Rack + 1"}
    assert "WARNING" not in found.messages


@pytest.mark.parametrize(
    ("constraint", "hosts"),
    [('Rack == "r7"', {"ep2.pool.test"}), ("Rack =?= undefined", EVERYONE - {"ep2.pool.test"})],
)
def test_constraint_selects_and_excludes_by_slots(pool, constraint, hosts):
    assert set(listed(pool, constraint=constraint).hosts) == hosts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraint": 'Rack == "r7" and more'}, "constraint accepts a ClassAd expression"),
        ({"constraints": "false"}, "There is no option constraints"),
        ({"collectors": []}, "No collector is named"),
    ],
)
def test_a_slip_does_not_select_every_machine(pool, options, message):
    assert message in listed(pool, fails=True, **options).messages


def test_every_pool_must_answer_but_only_one_of_its_collectors(pool):
    dead = f"{pool.ap1.address}:9"
    assert f"collector {dead} gave no machines" in listed(pool, fails=True, collectors=[pool.cm.address, dead]).messages
    redundant = listed(pool, collectors=[f"{dead}, {pool.cm.address}"])
    assert set(redundant.hosts) == EVERYONE
    assert f"collector {dead} gave no machines" in redundant.messages


def test_the_audit_runs_on_it_and_ads_stay_text(pool):
    logins = json.loads(pool.inventory.read_text())["all"]["vars"]
    path = source(pool, attributes=["Note"], compose={"ansible_host": "condor_address", "note": "condor_ad.Note"})
    extra = json.dumps({**logins, "condor_report_dir": str(path.parent), "condor_cleanup_kinds": "spool"})
    done = run(pool, "ansible-playbook", "-i", path, "poolkeeper.htcondor.audit", "-e", extra)
    assert done.returncode == 0, done.stdout
    report = json.loads((path.parent / "report.json").read_text())
    assert {name: host["status"] for name, host in report["hosts"].items()} == dict.fromkeys(EVERYONE, "checked")
    assert report["inventory"] == {"only_in_collector": [], "only_in_inventory": []}
    shown = run(pool, "ansible", "-i", path, "ep2.pool.test", "-m", "debug", "-a", "msg={{condor_ad.Note}}/{{note}}")
    assert f"{TEMPLATE}/{TEMPLATE}" in shown.stdout


def test_cache_bridges_a_hung_collector_for_the_same_question_only(pool, tmp_path):
    cached = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": str(tmp_path / "cache")}
    cached["path"] = tmp_path / "pool.yml"
    first = listed(pool, **cached)
    collector = pool.cm.daemon("collector")
    pool.cm.signal("STOP", collector)
    try:
        assert "within 2 s" in listed(pool, fails=True, timeout=2, constraint="true", **cached).messages
        assert listed(pool, timeout=2, **cached).hosts == first.hosts != {}
    finally:
        pool.cm.signal("CONT", collector)


def test_several_pools_are_listed_together_and_an_empty_collector_is_an_error(pool):
    second = f"{pool.ap2.address}:9700"
    settings = "_CONDOR_USE_SHARED_PORT=false _CONDOR_COLLECTOR_HOST=" + second
    pid = pool.ap2.detach(f"env {settings} condor_collector -f -p 9700")
    try:
        until(lambda: pool.ap2.succeeds(f"condor_status -pool {second} -any"), "the second collector")
        assert "knows no machine at all" in listed(pool, fails=True, collectors=[second]).messages
        ad = pool.cm.run("condor_status -master -long ep1.pool.test").replace("ep1.pool.test", "Far.Pool.Test")
        pool.ap2.run(f"cat >/tmp/ad; condor_advertise -pool {second} UPDATE_MASTER_AD /tmp/ad", stdin=ad + "\n")
        until(lambda: pool.ap2.run(f"condor_status -pool {second} -master -af Name"), "the other pool's machine")
        hosts = listed(pool, collectors=[pool.cm.address, second]).hosts
    finally:
        pool.ap2.signal("KILL", pid)
    pools = {name: host["condor_collector"] for name, host in hosts.items()}
    assert pools == {**dict.fromkeys(EVERYONE, pool.cm.address), "far.pool.test": second}


def test_glideins_and_odd_names_stay_out(pool):
    advertise(pool, "UPDATE_STARTD_AD", "Machine", "glidein.pool.test")
    for name in ("localhost", TEMPLATE):
        advertise(pool, "UPDATE_MASTER_AD", "DaemonMaster", name)
    found = listed(pool)
    assert set(found.hosts) == EVERYONE
    assert "'localhost' is left out" in found.messages
    assert listed(pool, require_master=False).groups["condor_execute_points"] == {*EXECUTE, "glidein.pool.test"}


def test_a_closed_collector_takes_a_token(pool, tmp_path):
    token = pool.cm.run("condor_token_create -identity inventory@pool.test -authz READ")
    stranger = pool.cm.run("condor_token_create -identity stranger@pool.test -authz READ")
    pool.cm.configure("closed", "ALLOW_READ = inventory@pool.test, condor@pool.test\nALLOW_WRITE = condor@pool.test")
    until(lambda: not pool.ap1.succeeds("condor_status", "alice"), "the collector to refuse others")
    assert "without a token" in listed(pool, fails=True).messages
    refused = listed(pool, fails=True, token=stranger).messages
    assert "refuses this token" in refused
    assert stranger not in refused
    assert set(listed(pool, environment={"CONDOR_INVENTORY_TOKEN": token}).hosts) == EVERYONE
    (tmp_path / "token").write_text(f"# for the inventory\r\n{token}\r\n", encoding="utf-16")
    assert set(listed(pool, token_file=str(tmp_path / "token")).hosts) == EVERYONE
