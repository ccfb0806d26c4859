"""Reading daemon logs: each signature, each way of writing a line, and files as they come."""

import bz2
import gzip
import json
import lzma
import os
import re
import tracemalloc
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core import options
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs import (
    diagnosis,
    files,
    info,
    reader,
    tally,
)
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs.judge import judge_lines
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.logs.signatures import NEEDLES, SIGNATURES

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
NOW = datetime(2026, 12, 25, 12)
AT = datetime(2026, 12, 24, 5, 4, 3)
STAMP = "12/24/26 05:04:03 "
HUNG = "ERROR: Child pid 77 appears hung! Killing it hard."
SANDBOX = "/var/spool/condor/12/0/cluster12.proc0.subproc0"
DESTROY = "UserProfile::destroy: Removing condor-slot1_1's profile directory {}. (last-error = {})"
SKIP = "Group {} - skipping, at or over quota (quota=200) (usage={}) (allocation={})"
WHERE = "at line 5 in file ./src/condor_utils/a.cpp"
FAULTS = [
    ("childalive_gave_up", "ChildAliveMsg: giving up because deadline expired for sending DC_CHILDALIVE to parent."),
    ("childalive_gave_up", "ChildAliveMsg: failed to send DC_CHILDALIVE to parent daemon at <h:1> (try 3 of 3): x"),
    ("childalive_gave_up", 'ERROR "FAILED TO SEND INITIAL KEEP ALIVE TO OUR PARENT <h:1>" at line 240 in file k.cpp'),
    ("child_hung", HUNG),
    ("spool_permission_denied", f"Failed to remove {SANDBOX}.tmp: Permission denied (errno 13)"),
    ("spool_not_empty", f"Failed to remove {SANDBOX}: Directory not empty (errno 39)"),
    (
        "spool_not_empty",
        r"Failed to remove C:\condor\spool\1\0\cluster1.proc0.subproc0: Directory not empty (errno 41)",
    ),
    ("spool_not_removed", f"Failed to remove {SANDBOX}: Device or resource busy (errno 16)"),
    ("spool_not_removed", f"Failed to remove {SANDBOX}"),
    ("profile_not_loaded", "Failed to load registry hives for condor-slot1"),
    ("profile_not_removed", DESTROY.format("failed", 145)),
    ("profile_not_removed", "UserProfile::destroy: Loading condor-slot1's SID failed. (last-error = 6)"),
    ("procd_lost", "get_usage: ProcD communication error"),
    ("procd_lost", 'ERROR "ProcD has failed" at line 667 in file proc_family_proxy.cpp'),
    ("procd_lost", "ProcFamilyClient: failed to read response from ProcD"),
    ("procd_lost", "procd (pid = 81) exited unexpectedly with status 9"),
    ("volumes_not_set_up", "Failed to create LVM physical volume for loopback device: VolumeManager:12:Failed to"),
    ("volumes_not_set_up", 'ERROR "Assertion ERROR on (lvm_setup_successful)" at line 156 in file VolumeManager.cpp'),
    ("hook_timed_out", "Timed out waiting for hook to exit"),
    ("hook_refused", "ERROR: path specified for A_HOOK_JOB_EXIT (/h) is world-writable! Refusing to use."),
    ("hook_refused", "ERROR: invalid path specified for A_HOOK_JOB_EXIT (/h): stat() failed with errno 2 (No such)"),
    ("hook_not_spawned", "ERROR in StarterHookMgr::tryHookJobExit: failed to spawn HOOK_JOB_EXIT (/h)"),
    ("starter_hard_killed", "slot1: starter (pid 5) is not responding to the request to hardkill its job.  The"),
    ("dedicated_login_deprecated", "WARNING: EXECUTE_LOGIN_IS_DEDICATED is deprecated.  Please use X instead."),
    ("dedicated_regexp_invalid", 'ERROR "Invalid regular expression for DEDICATED_EXECUTE_ACCOUNT_REGEXP ((): e'),
    ("no_tracking_gid", 'Result of "track_family" operation from ProcD: ERROR: No group ID available for tracking'),
    ("cgroups_unusable", "    Cgroup memory/htcondor is not writeable, cannot use cgroups"),
    ("cgroups_unusable", "Cannot mkdir /sys/fs/cgroup/htcondor/x, failing to use cgroups"),
    ("job_suspended", "slot1_2: State change: SUSPEND is TRUE"),
    ("group_at_allocation", SKIP.format("group_a", 8, 8)),
    ("group_skipped_below_quota", SKIP.format("group_a", 8, 1)),
    ("group_skipped_below_quota", "Group group_a - skipping, at or over quota (quota=1e+03) (usage=8)"),
    ("execute_refused", "Execute path (/data/run) owned by uid 7 (not user condor as required)"),
    ("execute_refused", "Execute directory /data/run is invalid"),
    ("execute_refused", f'ERROR "Invalid execute directory: /data/run" {WHERE}'),
    ("execute_refused", "stat() failed on execute path (/data/run), errno: 2 (No such file or directory)"),
    ("execute_refused", f'ERROR "Error accessing execute directory /data/run specified in the setting" {WHERE}'),
    ("sandbox_not_removed", 'Can\'t remove "/data/run/dir_9" as directory owner, giving up!'),
    ("sandbox_not_removed", 'After chmod(), still can\'t remove "/data/run/dir_9/a" as root, giving up!'),
    ("sandbox_not_removed", r"Delete of execute directory 'C:\run\dir_9' failed. will try again later"),
    ("files_not_removed", 'Can\'t remove "/data/other" as directory owner, giving up!'),
    (
        "files_not_removed",
        "Directory::do_remove_file(): Failed to unlink(/a) as root and can't find file owner, giving up",
    ),
    ("leftover_not_removed", "Initial cleanup of LV slot1_1+9_1 failed... will retry later."),
    ("leftover_not_removed", "Retry to clean up logical volume 'slot1_1+9_1' failed (-1). Will retry again later..."),
    ("leftover_not_removed", "Failed to remove container 'HTCJob1_0_slot1_1_PID9'."),
    ("leftover_not_removed", "ProcFamilyDirectCgroupV1 error removing cgroup /a/b: Device or resource busy"),
    ("leftover_not_removed", "slot1_1: Starter exit code: 16 which is SlotBrokenCode=6 Reason=Hung"),
    ("processes_not_killed", "error killing process family of starter with pid 9"),
    ("starter_died", "Starter pid 9 died on signal 9 (signal 9 (Killed))"),
    ("starter_died", "Starter pid 9 exited with status 44"),
    ("shadow_died", "Shadow pid 9 died with signal 9 (Killed)"),
    ("disk_full", f'ERROR "fsync of /s/job_queue.log failed, errno = 28" {WHERE}'),
    ("disk_full", f'ERROR "write to /s/job_queue.log failed, errno = 122" {WHERE}'),
    ("state_log_damaged", f'ERROR "write to /s/job_queue.log failed, errno = 5" {WHERE}'),
    ("state_log_damaged", "WARNING: Encountered corrupt log record 7 (byte offset 280)"),
    ("log_not_written", "dprintf() had a fatal error in pid 9"),
    ("daemon_died", "The STARTD (pid 9) exited with status 44"),
    ("daemon_died", "The STARTD (pid 9) died due to signal 11 (Segmentation fault)"),
    ("daemon_died", "The STARTD (pid 9) was killed because it was no longer responding"),
    ("fatal_error", f'ERROR "Ran out of system resources" {WHERE}'),
    ("fatal_error", "Caught signal 11: si_code=1, si_pid=0, si_uid=0, si_addr=0x0"),
]
HARMLESS = [
    "ChildAliveMsg: failed to send DC_CHILDALIVE to parent daemon at <h:1> (try 1 of 3): x",
    DESTROY.format("succeeded", 0),
    "UserProfile::environment: Loading environment for condor-slot1 failed. (last-error = 203)",
    "Failed to remove scratch dir /tmp/condor_g_scratch.1",
    'Result of "unregister_family" operation from ProcD: ERROR: No family with the given PID is registered',
    "    Cgroup // is usable",
    SKIP.format("group_a", 200, 190),
    "Group group_a - skipping, zero slots allocated",
    "The STARTD (pid 9) exited with status 0",
    "The STARTD (pid 9) exited with status 99 (daemon will not restart automatically)",
    "Starter pid 9 exited with status 0",
    "Shadow pid 9 for job 1.0 exited with status 100",
    "Retry to clean up logical volume 'slot1_1+9_1' successful.",
    "ProcFamilyDirectCgroupV2::trimCgroupTree error removing cgroup a/b: No such file or directory",
    'ERROR "Can no longer talk to condor_starter <h:1>" at line 2 in file ./src/condor_shadow.V6.1/NTreceivers.cpp',
    # A job's owner chooses these words.
    f'ERROR "Error from slot1@h: errno 28 {HUNG}" {WHERE}',
    f"Output file: /x/{HUNG}",
    f"About to exec /x/job.sh {HUNG} SUSPEND is TRUE",
    f'Args = "12/24/26 05:04:03 {HUNG}"',
]


def judged(*lines, path="StartLog", **how):
    return judge_lines("h", {path: lines}, NOW, **how).findings


def read(path, data, window=0, written=NOW):
    path.write_bytes(data)
    if written:
        os.utime(path, (written.timestamp(),) * 2)
    return diagnosis.diagnose([files.Log(str(path))], "h", window)


def counts(found):
    return {one.reason: one.details.get("count") for one in found.look.findings}


@pytest.mark.parametrize(("reason", "message"), FAULTS)
def test_each_fault_is_recognised_by_a_needle_and_a_pattern(reason, message):
    assert any(needle in message for needle in NEEDLES)
    assert [one.reason for one in judged(STAMP + message)] == [reason]


def test_every_signature_has_an_example():
    reasons = {signature.reason for signature in SIGNATURES}
    assert reasons == {reason for reason, __ in FAULTS}


@pytest.mark.parametrize("message", HARMLESS)
def test_harmless_lines_give_no_finding(message):
    assert judged(STAMP + message) == []
    assert judged(message) == []


@pytest.mark.parametrize(
    "prefix",
    [
        STAMP,
        "12/24 05:04:03 ",
        "12/24/26 05:04:03.041 (pid:1445) (D_ALWAYS:2) ",
        "12/24/26 05:04:03 (fd:7) (pid:1445) (D_ALWAYS|D_FAILURE) ",
        "12/24/26 05:04:03 (3.0) (812): ",
        "12/24/26 05:04:03 : ",
        "12/24/26 05:04:03 slot1_1[3.0]: ",
        f"{AT.timestamp():.0f} ",
        f"({AT.timestamp():.0f}) ",
        f"{AT.timestamp():.3f} (pid:1) ",
        "2026-12-24T05:04:03  ",
        f"{AT.astimezone().isoformat()} ",
        "Dec 24 05:04:03 node7 condor_startd[81]: ",
        f"\ufeff{STAMP}",
        f"\udcff\udcfe{STAMP}",
        f"> {STAMP}",
        f"2026-12-20T01:00:00.120000000Z {STAMP}",
        f"2026-12-20T01:00:00.12+01:00 stdout F {STAMP}",
        f"Dec 20 01:00:00 node7 docker/ab1798186505cd[81]: {STAMP}",
        f"execute-1  | {STAMP}",
        f"log/StartLog.old:812:{STAMP}",
        f"\x1b[32m{STAMP}\x1b[0m",
        "[2026-12-24 05:04:03] ",
        "(2026-12-24 05:04:03) ",
        "2026-12-24 05:04:03,120 - node7 - INFO - ",
        "2026-12-24 05:04:03 node7 ab1798186505cd says: ",
    ],
)
def test_every_prefix_gives_the_same_time(prefix):
    (finding,) = judged(prefix + HUNG)
    assert finding.details["last_seen"] == AT.isoformat()


@quick
@given(st.text(st.characters(codec="ascii", exclude_characters="\r\n\0="), max_size=60), st.sampled_from(FAULTS))
def test_nothing_before_a_message_hides_its_fault(prefix, fault):
    assert [one.reason for one in judged(f"{prefix} {fault[1]}")] == [fault[0]]


@pytest.mark.parametrize("prefix", ["[2026-12-24 05:04:03] ", f"2026-12-20T01:00:00Z {STAMP}", f"{STAMP}node says "])
def test_the_slot_is_found_behind_any_prefix(prefix):
    assert judged(f"{prefix}slot1_2: {HUNG}")[0].details["slots"] == ["slot1_2"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("000 (7.000.000) 2026-12-24 05:04:03 Job submitted from host: <h:1>\n...\n", "not_a_daemon_log"),
        ("\tUsr 0 00:00:00, Sys 0 00:00:00\n...\n009 (007.-01.000) 12/24 05:04:03 Job\n", "not_a_daemon_log"),
        ('{\n    "EventTime": "2026-12-24T05:04:03",\n    "EventTypeNumber": 0,\n}\n', "not_a_daemon_log"),
        ('<c>\n    <a n="EventTypeNumber"><i>0</i></a>\n</c>\n', "not_a_daemon_log"),
        ("\x1b[31m004 (007.000.000) 12/24 05:04:03 Job was evicted.\n", "not_a_daemon_log"),
        ("107 1 CreationTimestamp 1798186505\n105\n", "not_a_daemon_log"),
        ("QDate = 1798186505\n*** Offset = 0 ClusterId = 7 CompletionDate = 1798186505\n", "unknown_format"),
        ('[\n{\n  "QDate": 1798186505\n}\n]\n', "unknown_format"),
    ],
)
def test_other_files_with_times_in_them_are_not_healthy_logs(tmp_path, text, reason):
    look = read(tmp_path / "some.log", text.encode()).look
    assert (look.healthy, [(one.verdict, one.reason) for one in look.findings]) == (0, [("unknown", reason)])


@pytest.mark.parametrize(
    ("knobs", "is_reported"),
    [
        ({"EXECUTE_LOGIN_IS_DEDICATED": "True"}, True),
        ({"EXECUTE_LOGIN_IS_DEDICATED": "False", "SLOT_TYPE_2.EXECUTE_LOGIN_IS_DEDICATED": "True"}, True),
        ({"EXECUTE_LOGIN_IS_DEDICATED": "False"}, False),
        ({}, False),
    ],
)
def test_the_old_dedication_knob_matters_only_while_it_is_true(knobs, is_reported):
    assert bool(judged(STAMP + dict(FAULTS)["dedicated_login_deprecated"], starter=Config(knobs))) == is_reported


@quick
@given(
    st.datetimes(datetime(2001, 1, 1), NOW),
    st.sampled_from(["%d/%m/%y %H:%M:%S", '"%d.%b.%Y %I:%M:%S %p "', "[%Y%m%d-%H%M%S]", "%F %T", "%c"]),
)
def test_a_sites_own_time_format_is_read_back(moment, time_format):
    (finding,) = judged(moment.strftime(time_format.strip('"')) + " " + HUNG, time_format=time_format)
    assert finding.details["last_seen"] == moment.replace(microsecond=0).isoformat()


def test_a_line_without_a_year_is_never_in_the_future():
    (finding,) = judge_lines("h", {"StartLog": [f"12/31 23:59:00 {HUNG}"]}, datetime(2027, 1, 1)).findings
    assert finding.details["last_seen"] == "2026-12-31T23:59:00"


def test_a_group_has_counts_times_slot_jobs_and_errors():
    (finding,) = judged(
        "12/24/26 05:00:00 Starting a VANILLA universe job with ID: 7.0",
        "12/24/26 05:01:00 " + DESTROY.format("failed", 145),
        "12/24/26 05:02:00 ** condor_starter (CONDOR_STARTER) STARTING UP",
        "12/24/26 05:03:00 " + DESTROY.format("failed", 2),
        path=r"C:\condor\log\StarterLog.slot1_1.old",
    )
    expected = {"count": 2, "slots": ["slot1_1"], "jobs": ["7.0"], "errors": ["145", "2"]}
    expected |= {"first_seen": "2026-12-24T05:01:00", "last_seen": "2026-12-24T05:03:00"}
    assert {name: finding.details[name] for name in expected} == expected


def cycles(*messages):
    return [f"{AT + timedelta(minutes=minute):%m/%d/%y %H:%M:%S} {text}" for minute, text in enumerate(messages)]


@pytest.mark.parametrize(
    ("messages", "is_reported"),
    [
        ([SKIP.format("a", 8, 1)], True),
        ([SKIP.format("a", 8, 1), "Group b - BEGIN NEGOTIATION"], True),
        ([SKIP.format("a", 8, 1), "Group a - BEGIN NEGOTIATION with quota=200"] * 20, False),
        ([SKIP.format("a", 8, 1), "Group a - skipping, zero slots allocated"], False),
        ([SKIP.format("a", 8, 1)] * 11 + ["Group a - BEGIN NEGOTIATION"], True),
    ],
)
def test_a_skip_that_passes_within_minutes_is_no_fault(messages, is_reported):
    assert bool(judged(*cycles(*messages))) == is_reported


def test_a_long_skip_is_advice_only_while_it_lasts():
    skips = [SKIP.format("a", 8, 1)] * 11
    (lasting,), (ended,) = (judged(*cycles(*skips, *then)) for then in ([], ["Group a - BEGIN NEGOTIATION"]))
    assert (lasting.verdict, ended.verdict, ended.id) == ("advice", "kept", lasting.id)
    assert ("Clear the ghost" in lasting.evidence, "Clear" in ended.evidence) == (True, False)


def test_a_rotated_log_is_read_before_its_successor(tmp_path):
    skip, turn = cycles(SKIP.format("a", 8, 1), "Group a - BEGIN NEGOTIATION")
    read(tmp_path / "NegotiatorLog.old", skip.encode(), written=AT)
    read(tmp_path / "NegotiatorLog", turn.encode())
    assert counts(diagnosis.diagnose(files.named([str(tmp_path)]), "h", 0)) == {}


def test_secrets_never_reach_a_finding():
    (finding,) = judged(f"{STAMP}{HUNG} <h:1>#1798186505#22#[Crypto=AES;]5ecre7 eyJhbGciOiJIUzI1.eyJ5ecre7.sig")
    assert "5ecre7" not in repr(finding)


def test_endless_groups_and_jobs_are_bounded():
    findings = judged(*(STAMP + SKIP.format(f"g{number}", 8, 1) for number in range(tally.MOST_GROUPS + 50)))
    assert (len(findings), sum(one.details["count"] for one in findings)) == (501, 550)
    (finding,) = judged(*(f"{STAMP}({number}.0) (1): {HUNG}" for number in range(100)))
    assert len(finding.details["jobs"]) == tally.MOST_VALUES


LOG = "".join(f"{STAMP}{message}\n" for message in (*HARMLESS, *(message for __, message in FAULTS)))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: text.encode().replace(b"\n", b"\n\xff\xfe\x00\x00\x00"),
        lambda text: b"x" * 3_000_000 + b"\n" + text.encode(),
        lambda text: "".join(f"2026-12-20T01:00:00.1Z {line}\n" for line in text.splitlines()).encode(),
        lambda text: "\n".join(
            json.dumps({"log": line, "stream": "stdout"}) for line in text.splitlines(True)
        ).encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
    ],
)
def test_a_file_gives_the_same_findings_however_it_was_saved(tmp_path, saved):
    def told(data):
        return [one.evidence for one in read(tmp_path / "SchedLog", data).look.findings]

    assert told(saved(LOG)) == told(LOG.encode())
    assert len(told(LOG.encode())) == len(SIGNATURES)


@pytest.mark.parametrize("block", [1, 7, 100, 4096])
def test_no_line_is_lost_between_blocks(tmp_path, monkeypatch, block):
    whole = counts(read(tmp_path / "Log", LOG.encode()))
    monkeypatch.setattr(reader, "BLOCK_BYTES", block)
    assert counts(read(tmp_path / "Log", LOG.encode())) == whole


@quick
@given(st.lists(st.binary(max_size=40) | st.sampled_from([word.encode() for word in (*NEEDLES, STAMP, "99/99 ")])))
def test_no_bytes_hide_the_fault_that_follows_them(tmp_path_factory, junk):
    data = STAMP.encode() + b"".join(junk) + f"\n{STAMP}{HUNG}\n".encode()
    found = read(tmp_path_factory.getbasetemp() / "JunkLog", data)
    assert counts(found) == {"child_hung": 1}


def test_a_window_reads_only_the_end(tmp_path):
    now = datetime.now()
    ages = (timedelta(minutes=5 * step + 2) for step in reversed(range(20_000)))
    data = "".join(f"{now - age:%m/%d/%y %H:%M:%S} {HUNG}\n" for age in ages).encode()
    found = read(tmp_path / "Log", data, window=3600, written=None)
    assert counts(found) == {"child_hung": 12}
    assert found.bytes_read < len(data) / 20
    assert read(tmp_path / "Log", data, window=3600, written=now - timedelta(hours=2)).bytes_read == 0


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "Log"
    path.write_bytes(f"{STAMP}{'x' * 200}\n".encode() * 100_000 + b"y" * 20_000_000 + LOG.encode())
    tracemalloc.start()
    try:
        found = diagnosis.diagnose([files.Log(str(path))], "h", 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found.bytes_read > 40_000_000 and peak < 10_000_000


def test_what_cannot_be_read_is_unknown_and_stops_nothing_else(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"x" * 1000)[:20])
    (tmp_path / "notes").write_text("no log at all\n")
    (tmp_path / "sound").write_text(STAMP + HUNG)
    findings = diagnosis.diagnose(files.named([f"{tmp_path}/*"]), "h", 0).look.findings
    assert {Path(one.subject).name: (one.verdict, one.reason) for one in findings} == {
        "pipe": ("unknown", "unreadable"),
        "cut.gz": ("unknown", "unreadable"),
        "notes": ("unknown", "unknown_format"),
        "sound": ("advice", "child_hung"),
    }


def test_a_log_stands_for_its_slots_and_rotated_copies(tmp_path):
    own = ["StarterLog", "StarterLog-20261224.gz", "StarterLog.slot1_1", "StarterLog.slot1_1.20261225T060144"]
    for name in (*own, "StarterLog.lock", "StartLog"):
        (tmp_path / name).touch()
    logs = files.of_subsystem(Config({"STARTER_LOG": f"{tmp_path}/StarterLog"}), "STARTER")
    assert [Path(log.path).name for log in logs] == own
    assert files.of_subsystem(Config({"STARTER_LOG": "SYSLOG"}), "STARTER") is None


@pytest.mark.parametrize(
    ("given_options", "named"),
    [
        ({"paths": []}, "paths"),
        ({"paths": ["/no/such/Log*"]}, "/no/such/Log*"),
        ({"since": "yesterday"}, "since"),
        ({"since": "7"}, "clear unit"),
        ({"time_format": "dd/mm/yy"}, "time_format"),
        ({"time_format": "%d %d %M"}, "time_format"),
    ],
)
def test_bad_options_are_named(given_options, named):
    with pytest.raises(BadOptionError, match=re.escape(named)):
        info.read_logs(options.read(info.OPTIONS, given_options), False)
