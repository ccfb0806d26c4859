"""Reading a queue from the log of a schedd that a full disk has killed, and from the one that it wrote next."""

import re

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool import queue_log
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.judge import judge
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.spool.records import Entry
from unit.on_hosts.daemon_data import each_version, recorded

# What condor_q said once the schedd was back: its jobs, and a factory that has none.
ANSWERS = {"23.9": ({(3, 0), (4, 0)}, 5), "25.14": ({(3, 0), (5, 0)}, 4)}
LEFT = (6, 0)


@pytest.fixture
def read(tmp_path):
    def read(text, before=None):
        (tmp_path / "log").write_text(text)
        if before:
            (tmp_path / "log.1").write_text(before)
        return queue_log.read(str(tmp_path / "log"), "ap1", 1)

    return read


def crashed(version):
    return recorded(version, "crashed_queue.log.txt")


def committed(version):
    return crashed(version).rpartition("\n106 \n")[0] + "\n106 \n"


def restarted(version):
    return recorded(version, "restarted_queue.log.txt")


def snapshot(version):
    """Up to the first line that is not about the ad before it."""
    return re.match(r"107 .*\n(?:101 (\S+) .*\n(?:103 \1 .*\n)*)+", restarted(version))[0]


def cuts(text):
    """After each line that makes or ends something, and in the middle of it."""
    return [text[: line.end() - less] for line in re.finditer(r"^10[1256].*\n", text, re.MULTILINE) for less in (0, 3)]


def ruling(queue, job, later=0):
    return judge(Entry((), "", "sandbox", *job, changed_at=queue.written_at + later), [queue])


@each_version
def test_the_log_says_what_the_schedd_then_said(read, version):
    jobs, factory = ANSWERS[version]
    for queue in read(crashed(version)), read(restarted(version), crashed(version)):
        assert (queue.jobs, queue.borrowed, queue.factories) == (jobs, jobs, {factory})
        assert (queue.clusters, queue.next_cluster) == ({factory, *(cluster for cluster, __ in jobs)}, 7)
        assert f"CreationTimestamp {queue.birthdate}\n" in crashed(version)


@each_version
def test_a_transaction_that_was_not_committed_frees_nothing(read, version):
    jobs, __ = ANSWERS[version]
    cluster, proc = min(jobs)
    tail = f"105 \n102 {cluster}.{proc}\n103 0.0 NextClusterNum 8\n101 7.0 Job Machine\n106"
    torn, whole = read(committed(version) + tail), read(f"{committed(version)}{tail} #why\n")
    assert (torn.jobs, torn.next_cluster) == (jobs | {(7, 0)}, 7)
    assert (whole.jobs, whole.next_cluster) == (jobs - {(cluster, proc)} | {(7, 0)}, 8)


@each_version
def test_a_sandbox_that_another_job_runs_from_is_kept(read, version):
    cluster, proc = min(ANSWERS[version][0])
    edit = f'103 {cluster}.{proc} iwd "/spool/6/0/cluster6.proc0.subproc0"\n'
    assert ruling(read(committed(version) + edit), LEFT).reason == "used_by_another_job"


@each_version
def test_it_does_not_speak_of_what_may_have_come_after_it(read, version):
    queue = read(crashed(version))._replace(birthdate=1)
    assert ruling(queue, LEFT)[:2] == ("leak", "sandbox")
    assert ruling(queue, LEFT, later=1).reason == ruling(queue, (ANSWERS[version][1], 1)).reason == "beyond_queue_log"


@each_version
@pytest.mark.parametrize("has_predecessor", [True, False])
def test_no_cut_makes_a_live_jobs_files_free_to_go(read, version, has_predecessor):
    before = crashed(version) if has_predecessor else None
    for text in (*cuts(crashed(version)), *cuts(restarted(version))):
        try:
            queue = read(text, before)._replace(birthdate=1)
        except NoAnswerError:
            continue
        rulings = filter(None, (ruling(queue, job) for job in ANSWERS[version][0]))
        assert [one for one in rulings if one.verdict == "leak" and not one.needs_consent] == []


@each_version
def test_a_snapshot_is_whole_if_entries_follow_it_or_the_log_before_agrees(read, version):
    with pytest.raises(NoAnswerError, match="may be truncated"):
        read(snapshot(version))
    assert read(f"{snapshot(version)}105 \n").jobs == read(snapshot(version), crashed(version)).jobs != set()


@each_version
@pytest.mark.parametrize("damage", ["\0" * 512, "108 new\n", "106 \n", "105 \n105 \n", "102 x\n", "\n"])
def test_a_damaged_log_says_nothing(read, version, damage):
    with pytest.raises(NoAnswerError, match="is damaged at byte"):
        read(f"{committed(version)}{damage}105 \n106 \n")


@each_version
def test_zeros_that_begin_within_a_line_may_hide_a_job_unless_they_end_the_log(read, version):
    zeros = f"{committed(version)}105 \n103 0.0 Note 1" + "\0" * 512
    assert read(zeros).jobs == ANSWERS[version][0]
    with pytest.raises(NoAnswerError, match="is damaged at byte"):
        read(f"{zeros}Machine\n103 7.0 JobStatus 1\n106 \n")


@pytest.mark.parametrize("text", ["", "107 1 CreationTimest", "107 1 CreationTimestamp 5\n", "101 0.0 Job Machine\n"])
def test_a_log_without_its_beginning_says_nothing(read, text):
    with pytest.raises(NoAnswerError):
        read(text)
