"""The commands that findings and the manual give, typed as printed, beside work that must not notice."""

import json
import re
import shlex
from types import SimpleNamespace

import pytest

from testpool.advised import blocks_of, follow, printed
from testpool.controller import about, audit, run
from testpool.jobs import submit
from testpool.podman import CHECKOUT
from testpool.pool import together
from testpool.provoke import orphans, slots, spool, spool_lookalikes, stage
from testpool.provoke.spool_lookalikes import HELD, wait_for_status
from testpool.provoke.twins import Twins
from testpool.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

PAGES = CHECKOUT / "docs/symptoms"
CODES = CHECKOUT / "docs/reference/codes.md"
FIRST_WEEK = CHECKOUT / "docs/first-week.md"


# The pool has no Windows host.
LINUX_PAGES = [page for page in sorted(PAGES.glob("*.md")) if not page.name.startswith("windows")]
LINES = [line for page in LINUX_PAGES for block in blocks_of(page) for line in block.replace("\\\n", "").splitlines()]
PLAYBOOK_LINES = [line for line in LINES if line.startswith("ansible-playbook ")]


@pytest.fixture(scope="module")
def provoked(pool):
    spool.prepare(pool)
    stage.open_stage(pool.ep1, pool.ep2)
    twins = Twins(pool)

    def on_ap1():
        contained, orphan = orphans.in_pid_namespace(pool), orphans.after_exit(pool)
        neighbour, stopped = stage.start(pool), stage.start(pool, then=slots.FINISHABLE)
        pool.ep1.signal("STOP", stopped.starter)
        left = spool.left_sandboxes(pool)
        return {"contained": contained, "orphan": orphan, "neighbour": neighbour, "stopped": stopped, "left": left}

    pieces = spool_lookalikes.completed, spool_lookalikes.held, spool_lookalikes.held
    cases, more, waiting = together(twins.provoke, on_ap1, lambda: stage.mix(pool, pieces))
    return SimpleNamespace(**cases, **more, waiting=waiting, twins=twins, audited=audit(pool))


@pytest.fixture(autouse=True)
def neighbour_is_unharmed(pool, provoked):
    yield
    assert provoked.neighbour.job.undisturbed()
    assert pool.ep1.state(provoked.neighbour.pid) == "S"


def evidence(provoked, **wanted):
    (finding,) = provoked.audited.findings(**wanted)
    return finding["evidence"]


def type_in(pool, line, **own):
    """A line for the controller's shell, with the reader's own values in place of the page's."""
    for placeholder, value in {"INVENTORY": pool.inventory, "NODE": "ep1", **own}.items():
        line = line.replace(placeholder, str(value))
    done = run(pool, "sh", "-c", line)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_stopped_starter_goes_on_and_its_job_ends_well(pool, provoked):
    follow(pool.ep1, evidence(provoked, reason="stopped_starter"), "kill -CONT {}")
    pool.ep1.signal("USR1", provoked.stopped.pid)
    job = provoked.stopped.job.wait_until_gone()
    assert job.undisturbed() and "(return value 0)" in job.log()


def test_orphan_with_its_own_pid_namespace_ends(pool, provoked):
    (finding,) = about(provoked.contained, provoked.audited.findings(reason="other_pid_namespace"))
    follow(pool.ep1, finding["evidence"], "kill -KILL {}")
    until(lambda: not provoked.contained.present(), "the orphan to end")


def test_vacating_a_slot_as_its_page_says_frees_that_one_alone(pool):
    evicted = stage.start(pool, more="periodic_remove = NumJobStarts > 0 && JobStatus == 1")
    slot = f"{evicted.facts['slot']}@{pool.ep1.fqdn}"
    stage.wait_for(pool.ep1, f"condor_status -af Name | grep -qxF {slot}")
    (row,) = [line for line in CODES.read_text().splitlines() if "-name SLOT" in line]
    pool.ep1.run(printed(row, "condor_vacate -fast -name SLOT").replace("SLOT", slot))
    until(lambda: "004 (" in evicted.job.log(), "the eviction")


def test_hung_shadow_is_found_although_it_began_with_another_job(pool, provoked):
    (job, twin), advice = provoked.phantom, evidence(provoked, kind="phantom_job")
    line = follow(pool.ap2, advice, "grep -shE {} {} {} | tail -n 1")
    pid = re.search(r"hadow pid (?:= )?(\d+)", line)[1]
    assert pool.ap2.state(pid) == "T"
    pool.ap2.run(f"{printed(advice, 'kill -KILL')} {pid}")
    until(lambda: job.log().count("001 (") == 3, "the job to run again")
    assert twin.present()
    job.tool("condor_rm")


def test_bouncing_job_comes_to_rest_and_then_goes_without_its_twin(pool, provoked):
    (job, twin), advice = provoked.bouncing, evidence(provoked, reason="bouncing")
    old = pool.ap2.run(f"condor_q -name {job.schedd} {job.id} -af:r PeriodicRemove")
    new = shlex.quote(f"({old}) && {printed(advice, 'JobStatusOnRelease =!= 3')}")
    pool.ap2.run(f"condor_qedit -name {job.schedd} {job.id} PeriodicRemove {new}")
    until(lambda: (ad := job.ad())["JobStatus"] == HELD and ad["ServerTime"] - ad["EnteredCurrentStatus"] > 20, "rest")
    follow(pool.ap2, advice, "{}condor_rm -forcex -name {} -constraint {}")
    job.wait_until_gone()
    assert twin.present()
    twin.facts["job"].tool("condor_rm -forcex")


def test_owner_fetches_what_waits_and_keeps_what_he_has_edited(pool, provoked):
    advice = evidence(provoked, subject="completed jobs of bob")
    follow(pool.ap2, advice, "{}condor_transfer_data{} -constraint {}", "bob")
    assert [pool.ap2.run(f"cat {job.folder}/result") for job in provoked.unfetched] == ["42", "edited"]


def test_owner_with_an_odd_name_sees_why_his_job_is_held(provoked):
    job = provoked.held
    advice = evidence(provoked, reason="held_with_files", owner=job.user)
    shown = provoked.twins.as_odd_owner(printed(advice, "{}condor_q -hold{} -constraint {}"))
    assert re.search(rf"^ *{re.escape(job.id)} .*over quota", shown, re.MULTILINE), shown


def test_owner_needs_no_collector_for_the_usual_schedd(pool, provoked):
    completed, held, __ = (case.facts["job"] for case in provoked.waiting)
    fetch, see = (evidence(provoked, subject=f"{state} jobs of alice") for state in ("completed", "held"))
    assert "-name" not in fetch + see
    assert f" {held.id} " in follow(pool.ap1, see, "{}condor_q -hold{} -constraint {}", "alice")
    follow(pool.ap1, fetch, "{}condor_transfer_data{} -constraint {}", "alice")
    assert pool.ap1.run(f"cat {completed.folder}/result") == "42"


def test_limit_for_everyone_removes_only_what_has_waited_and_keeps_the_sites_policy(pool, provoked):
    (policy,) = blocks_of(PAGES / "unfetched-output.md")
    *old, young = provoked.waiting
    jobs = [case.facts["job"] for case in old]
    for job in *jobs, provoked.neighbour.job:
        pool.ap1.run(f"condor_qedit {job.id} EnteredCurrentStatus $(date +%s -d '31 days ago')")
    unwanted = wait_for_status(submit(pool.ap1, more="hold = true\n+Unwanted = true"), HELD)
    pool.ap1.configure("limit", f"PERIODIC_EXPR_INTERVAL = 3\nSYSTEM_PERIODIC_REMOVE = Unwanted =?= true\n{policy}")
    for job in *jobs, unwanted:
        job.wait_until_gone()
    until(lambda: not any(pool.ap1.exists(case.subjects[0]) for case in old), "their files to go")
    assert young.present()


def test_first_week_clears_one_kind_on_one_rack(pool, provoked, tmp_path):
    """The last block of that page is run by test_unattended.py."""
    prepare, audit_all, check, clear = "".join(blocks_of(FIRST_WEEK)[:-1]).splitlines()
    impatient = {"condor_cleanup_min_age": "0", "condor_cleanup_confirm_delay": "1s"}
    (tmp_path / "racks.json").write_text(json.dumps({"all": {"vars": impatient}, "rack1": {"hosts": {"ep1": None}}}))
    own = {"INVENTORY": f"{pool.inventory} -i {tmp_path}/racks.json", "RACK": "rack1"}
    type_in(pool, prepare, **own)
    assert "condor-report/report.html" in type_in(pool, audit_all, **own)
    type_in(pool, check, **own)
    assert provoked.orphan.present()
    assert "condor-report/partial/report.html" in type_in(pool, clear, **own)
    assert not provoked.orphan.present()
    assert provoked.left.present()


def test_next_step_of_an_audit_clears_what_it_found(pool, provoked):
    type_in(pool, provoked.audited.output.partition("Next: ")[2].splitlines()[0])
    assert not provoked.left.present()


@pytest.mark.parametrize("line", PLAYBOOK_LINES, ids=lambda line: line.partition(".htcondor.")[2])
def test_playbook_runs_as_its_page_gives_it(pool, line):
    assert re.search(r"^ep1 +: ok=[1-9]", type_in(pool, line), re.MULTILINE)


def test_modules_run_as_their_pages_give_them(pool, provoked, tmp_path):
    read_logs, restore = [line for line in LINES if line.startswith("ansible ")]
    (tmp_path / "StarterLog.slot1").write_text(pool.ep1.run("cat /var/log/condor/StarterLog.slot1_1"))
    assert '"files_read": 1' in type_in(pool, read_logs, **{"/srv/ticket": tmp_path})
    type_in(pool, restore, **{"4711": provoked.left.facts["job"].cluster})
    assert all(map(pool.ap1.exists, provoked.left.subjects))
