"""The audit's advice and condor_log_info, against faults that real daemons and jobs show."""

from types import SimpleNamespace

import pytest

from testpool import controller
from testpool.advised import follow, printed
from testpool.controller import audit, having, module
from testpool.jobs import submit
from testpool.pool import together
from testpool.provoke import causes, spool
from testpool.provoke.stage import NOTES, open_stage, remove, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]

ADVICE = ("tracking", "exit_hook", "false_suspension", "log_fault")


def reasons(findings, **wanted):
    return {finding["reason"] for finding in having(findings, **wanted)}


def surveyed(host, kind):
    return controller.look(host, kind)["findings"]


def only(findings, **wanted):
    (finding,) = having(findings, **wanted)
    return finding


@pytest.fixture(scope="module")
def healthy(pool):
    """Both nodes have run a job: ep1 with tracking and verbose logs, and ep2, after a restart, with neither."""
    open_stage(pool.ap1, pool.ap2, pool.ep1, pool.ep2)
    pool.ep2.run("systemctl restart condor")
    pool.ep1.configure("tracking", "USE_PID_NAMESPACES = True\nALL_DEBUG = D_FULLDEBUG")
    submit(pool.ap1, "true", on=pool.ep1).wait_until_started().wait_until_gone()
    submit(pool.ap1, "true", on=pool.ep2).wait_until_started().wait_until_gone()
    played = audit(pool)
    pool.ep1.configure("tracking", "")
    return played


@pytest.fixture(scope="module")
def faulty(pool, healthy):
    def on_ep1():
        hooked = causes.faulty_hooks(pool, pool.ep1)
        ghost = causes.starved_group(pool, pool.ep1)
        causes.shared_dedication(pool, pool.ep1)
        return hooked, ghost

    def on_ap1():
        return causes.stuck_sandboxes(pool), spool.finished_factory(pool)

    (hooked, ghost), loads, (spooled, __) = together(on_ep1, lambda: causes.suspending_load(pool, pool.ep2), on_ap1)
    played = audit(pool)
    findings = played.report["findings"]
    return SimpleNamespace(played=played, findings=findings, hooked=hooked, ghost=ghost, loads=loads, spooled=spooled)


def test_only_the_host_without_tracking_gets_advice(healthy):
    (finding,) = [one for one in healthy.report["findings"] if one["verdict"] != "kept" or one["kind"] in ADVICE]
    assert (finding["host"], finding["verdict"], finding["reason"]) == ("ep2", "advice", "no_tracking")
    assert "condor_configure_tracking=auto" in finding["evidence"]
    assert all(healthy.report["hosts"]["ep1"]["kinds"][kind]["healthy"] for kind in ("tracking", "log_fault"))


def test_the_audit_checks_everything_and_changes_nothing(faulty):
    assert [one for one in having(faulty.findings, verdict="unknown") if one["kind"] in ADVICE] == []
    assert faulty.played.changed_hosts == set()


def test_each_hook_has_its_own_fault(faulty, suite):
    everywhere = {"jobs_rerun"} if suite == "sid" else set()
    expected = {"OPEN": "path_refused", "PRIVATE": "not_runnable", "SLOW": "cut_short", "DEAF": "empty_job_ad"}
    for keyword in causes.EXIT_HOOKS:
        found = reasons(faulty.findings, host="ep1", kind="exit_hook", subject=f"{keyword}_HOOK_JOB_EXIT")
        assert found == everywhere | {expected.get(keyword)} - {None}, keyword


def test_the_logs_show_the_hook_faults_with_slot_and_job(faulty):
    assert only(faulty.findings, host="ep1", reason="hook_refused")["subject"] == "OPEN_HOOK_JOB_EXIT"
    for keyword, reason in (("PRIVATE", "hook_not_spawned"), ("DEAF", "hook_timed_out")):
        details = only(faulty.findings, host="ep1", reason=reason)["details"]
        assert details["jobs"] == [faulty.hooked[keyword].id]
        assert details["slots"][0].startswith("slot1_")


def test_hook_that_begins_as_advised_gets_its_job_ad(pool, faulty):
    line = printed(only(faulty.findings, reason="empty_job_ad")["evidence"], "ad=$(cat)")
    hook, saved = f"{causes.HOOKS}/DEAF", f"{NOTES}/saved-ad"
    first, redirection = causes.EXIT_HOOKS["DEAF"][0].splitlines()[:2]
    pool.ep1.write(hook, f'{first}\n{line}\n{redirection}\necho "$ad" >{saved}\n', "755")
    job = submit(pool.ap1, "true", on=pool.ep1, more='+HookKeyword = "DEAF"')
    wait_for(pool.ep1, f"grep -qsx 'ClusterId = {job.cluster}' {saved}")
    remove(job)


def test_dedication_of_shared_accounts_is_flagged(pool, faulty):
    finding = only(faulty.findings, host="ep1", reason="unsafe_dedication")
    assert finding["subject"] == "EXECUTE_LOGIN_IS_DEDICATED"
    shown = follow(pool.ep1, finding["evidence"], "condor_config_val -subsystem STARTER -v {}")
    assert "/60-dedication.conf, line 1" in shown
    assert "dedicated_login_deprecated" in reasons(faulty.findings, host="ep1")


def test_sandboxes_that_the_schedd_could_not_remove_are_named(faulty):
    for job, reason in zip(faulty.spooled, ("spool_permission_denied", "spool_not_removed")):
        assert job.id in only(faulty.findings, host="ap1", reason=reason)["details"]["jobs"]


def test_a_skipped_group_is_set_beside_its_ghost(faulty):
    skip = only(faulty.findings, host="cm", reason="group_skipped_below_quota")
    assert (skip["subject"], skip["details"]["ghost_cpus"]) == ("group_physics", 2)
    assert [ghost["subject"] for ghost in skip["details"]["ghosts"]] == faulty.ghost.subjects


def test_the_chain_from_policy_to_load_is_shown(faulty):
    policy = only(faulty.findings, reason="policy_depends_on_load")
    assert (policy["host"], policy["details"]["chains"]) == (
        "ep2",
        {"SUSPEND": ["SUSPEND", "Hot", "Foreign", "TotalLoadAvg"]},
    )
    assert only(faulty.findings, host="ep2", reason="job_suspended")["details"]["jobs"]


@pytest.mark.parametrize("origin", ["orphans", "escaped_children", "other_work"])
def test_load_is_traced_to_its_origin(faulty, origin):
    sources = only(faulty.findings, host="ep2", reason=f"load_from_{origin}")["details"]["sources"]
    named = {source["pid"] for source in sources}
    assert [name for name, pids in faulty.loads.items() if named & set(pids)] == [origin]


def test_leaks_point_to_their_prevention(faulty, suite):
    orphan = only(faulty.findings, kind="orphan_proc", verdict="leak", host="ep2")
    assert orphan["id"] == only(faulty.findings, reason="load_from_orphans")["details"]["sources"][0]["finding"]
    assert "condor_configure_tracking=auto" in orphan["prevention"]
    ghost = only(faulty.findings, kind="ghost_slot", subject=faulty.ghost.subjects[0])
    assert "JOB_DEFAULT_LEASE_DURATION" in ghost["prevention"]
    assert ("25.14" in ghost["prevention"]) == (suite == "trixie")
    upgrades = {"23.10.1" in one["prevention"] for one in having(faulty.findings, reason="factory_file")}
    assert (True in upgrades) == (suite == "trixie")


def test_load_whose_processes_have_ended_is_unexplained(pool, faulty):
    pool.ep2.signal("KILL", *(pid for pids in faulty.loads.values() for pid in pids))
    found = reasons(surveyed(pool.ep2, "false_suspension"))
    assert "load_unexplained" in found
    assert not found & {"load_from_orphans", "load_from_escaped_children"}


def test_the_desktop_policy_depends_on_load(pool, faulty):
    pool.ep2.configure("load", "use POLICY : DESKTOP")
    chains = only(surveyed(pool.ep2, "false_suspension"), reason="policy_depends_on_load")["details"]["chains"]
    assert {"START", "SUSPEND", "CONTINUE", "PREEMPT"} <= set(chains)
    pool.ep2.configure("load", "")


@pytest.fixture(scope="module")
def logged(pool, faulty):
    """What condor_log_info finds after further faults. ep2 logs them in a time format of its own."""

    def on_ep1():
        pool.ep1.configure("dedication", "")
        return causes.unheard_starter(pool, pool.ep1), module(pool.ep1, "condor_log_info")["findings"]

    def on_ep2():
        pool.ep2.configure("time", 'DEBUG_TIME_FORMAT = "%d/%m/%Y %H.%M.%S "')
        pool.ep2.run(f"cd {causes.LOGS}; gzip <StartLog >StartLog.1.gz; : >StartLog")
        causes.failing_tracking(pool, pool.ep2)
        tracking = surveyed(pool.ep2, "tracking")
        causes.lost_procd(pool.ep2)
        return tracking, module(pool.ep2, "condor_log_info")["findings"]

    (run, ep1), (tracking, ep2) = together(on_ep1, on_ep2)
    return SimpleNamespace(run=run, ep1=ep1, ep2=ep2, tracking=tracking)


def test_gid_tracking_without_a_restart_is_flagged(logged):
    assert reasons(logged.tracking) == {"gid_tracking_broken", "no_tracking"}


def test_a_starter_that_gave_up_on_its_parent_is_named(logged):
    details = only(logged.ep1, reason="childalive_gave_up")["details"]
    assert logged.run.facts["slot"] in details["slots"] and logged.run.job.id in details["jobs"]


def test_the_module_reads_rotated_logs_and_the_sites_own_time_format(logged):
    suspended = only(logged.ep2, reason="job_suspended")
    assert suspended["details"]["files"][0].endswith("StartLog.1.gz")
    for reason in ("cgroups_unusable", "no_tracking_gid", "dedicated_regexp_invalid", "procd_lost"):
        assert only(logged.ep2, reason=reason)["details"]["last_seen"] >= suspended["details"]["first_seen"]


def test_the_advised_command_shows_where_a_bad_pattern_is_set(pool, logged):
    pool.ep2.configure("failing", "STARTER.DEDICATED_EXECUTE_ACCOUNT_REGEXP = (")
    advice = only(logged.ep2, reason="dedicated_regexp_invalid")["evidence"]
    shown = follow(pool.ep2, advice, "condor_config_val -subsystem STARTER -v DEDICATED_EXECUTE_ACCOUNT_REGEXP")
    assert "/60-failing.conf, line 1" in shown


def test_a_missing_path_is_named(pool):
    assert "/no/StartLog" in module(pool.cm, "condor_log_info", paths=["/no/StartLog"], fails=True)["msg"]
