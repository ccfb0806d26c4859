"""The playbook explain, for what a ticket names."""

import re

import pytest

from testpool import controller
from testpool.advised import follow
from testpool.provoke import orphans, quotas, stage, stuck_state

pytestmark = [pytest.mark.slow, pytest.mark.usual_suite("sid")]
CMS = "group_physics.CMS"


@pytest.fixture(scope="module")
def haunted(pool):
    return quotas.haunt(pool)


@pytest.fixture(scope="module")
def waiting(pool, haunted):
    return quotas.set_quotas(pool)


def flat(text):
    return " ".join(text.split())


def explain(pool, subject, *arguments, **variables):
    played = controller.play(
        pool, "explain", *arguments, condor_explain=subject, **controller.ROLE_IMPATIENT, **variables
    )
    assert list(played.folder.iterdir()) == [] and played.changed_hosts == set()
    return played.output.partition("TASK [Say what is wrong")[2]


def logged_in_to(said):
    return set(re.findall(r"^(\S+) +: ok=", said, re.MULTILINE))


def leaks_in(said):
    return set(re.findall(r"^  Leak: (\w+), (.+) on \S+$", said, re.MULTILINE))


def ghosts_in(said):
    return {slot for kind, slot in leaks_in(said) if kind == "ghost_slot"}


def slots_of(haunted, *names):
    return {haunted.ghosts[name].subjects[0] for name in names}


def mend(pool, said):
    (command,) = re.findall(r"To clear .*?: (ansible-playbook .*)", said)
    done = controller.run(pool, "sh", "-c", command)
    assert done.returncode == 0, done.stdout


def analyse(pool, said):
    return follow(pool.ap1, said, "condor_q -better-analyze {}")


def test_a_job_id_that_two_schedds_have_shows_both(pool, haunted, waiting):
    job = haunted.healthy.job
    (name,) = (name for name, case in haunted.ghosts.items() if case.facts["placement"].job.id == job.id)
    said = explain(pool, job.id)
    healthy, __, haunting = said.partition(f"Job {job.id} of ap2.pool.test")
    assert f"Job {job.id} of ap1.pool.test" in healthy and "Nothing is leaked." in healthy
    assert (ghosts_in(healthy), ghosts_in(haunting)) == (set(), slots_of(haunted, name))
    assert "Job is running" in analyse(pool, said)
    assert f"only_jobs=ap2.pool.test#{job.id}" in said


def test_only_the_hosts_of_a_job_are_logged_in_to(pool, haunted, waiting):
    said = explain(pool, haunted.healthy.global_id)
    assert ("Nothing is leaked." in said, "ap2" in said, logged_in_to(said)) == (True, False, {"cm", "ep2"})
    said = explain(pool, "99999")
    assert ("No slot has a job 99999" in said, logged_in_to(said)) == (True, {"cm"})


def test_a_job_that_waits_behind_ghosts_points_to_its_group(pool, waiting):
    said = flat(explain(pool, f"ap2#{waiting['cms'].cluster}"))
    assert f"In the queue: 1 idle. The negotiator starts no more jobs of {CMS}." in said
    assert "The negotiator" not in explain(pool, f"ap2#{waiting['chem'].id}")


def test_a_node_that_was_not_looked_at_is_never_called_clean(pool, haunted, waiting):
    said = explain(pool, haunted.ghosts["bio"].facts["placement"].global_id, "--limit=all:!ep1")
    assert "No leak was found in what could be checked." in said and "not looked at: ep1.pool.test" in said


@pytest.mark.parametrize(
    ("subject", "names", "words"),
    [
        ("GROUP_PHYSICS", ["cms_with_gpu", "cms_undefined_subgroup"], f"keep 1 idle job of {CMS} waiting"),
        ("alice", ["bio", "no_group"], "no more jobs of <none>. Run triage"),
        ("group_bio.alice@pool.test", ["bio"], "only_owners=alice@pool.test"),
        ("group_phys", [], "lists no group or submitter"),
    ],
)
def test_a_group_or_a_user_gets_its_own_ghosts(pool, haunted, waiting, subject, names, words):
    said = explain(pool, subject)
    assert (ghosts_in(said), words in flat(said)) == (slots_of(haunted, *names), True), said
    assert "ep2" not in logged_in_to(said) and ("ep1" in logged_in_to(said)) == bool(names)


def test_a_slot_is_explained_and_mended_alone(pool, haunted, waiting):
    assert ghosts_in(explain(pool, "slot1@ep1")) == slots_of(haunted, *haunted.ghosts)
    (slot,) = slots_of(haunted, "chem")
    said = explain(pool, slot)
    assert (ghosts_in(said), logged_in_to(said)) == ({slot}, {"cm", "ep1"})
    mend(pool, said)
    assert [name for name, case in haunted.ghosts.items() if not case.present()] == ["chem"]


def test_where_nothing_is_leaked_condor_q_has_the_answer(pool, haunted, waiting):
    job = f"{waiting['chem'].cluster:03}.000"
    for subject, words in ("group_chem", job), ("carol@pool.test", job), ("slot1@ep2", "slot1@ep2.pool.test"):
        said = explain(pool, subject)
        assert "Nothing is leaked." in said and words in analyse(pool, said), said


def test_a_job_is_mended_alone_and_with_its_sandbox(pool, haunted, waiting):
    present = {name for name, case in haunted.ghosts.items() if case.present()}
    said = explain(pool, haunted.ghosts["no_group"].facts["placement"].global_id)
    assert sorted(kind for kind, __ in leaks_in(said)) == ["execute_dir", "ghost_slot"], said
    mend(pool, said)
    assert {name for name, case in haunted.ghosts.items() if case.present()} == present - {"no_group"}
    assert haunted.healthy.unharmed()


def test_what_a_job_has_left_behind_it_is_found_through_the_history(pool, haunted):
    haunted.ghosts["no_group"].undo()  # or the negotiator would pass these jobs over
    stage.open_stage(pool.ap1, pool.ep2)
    orphan, other = (orphans.after_exit(pool, on=pool.ep2) for __ in range(2))
    said = explain(pool, f"ap1#{orphan.facts['job'].id}")
    assert leaks_in(said) == {("orphan_proc", f"pid {orphan.subjects[0]}")}, said
    mend(pool, said)
    assert (orphan.present(), other.present(), haunted.healthy.unharmed()) == (False, True, True)


def test_the_command_names_a_kind_that_is_not_cleared_by_default(pool):
    pinned, other = (stuck_state.pinned_by_expression(pool) for __ in range(2))
    job = pinned.facts["job"]
    said = explain(pool, f"{job.access_point.name}#{job.id}")
    assert leaks_in(said) == {("removed_job", f"job {job.id}")}, said
    mend(pool, said)
    assert (pinned.present(), other.present()) == (False, True)
