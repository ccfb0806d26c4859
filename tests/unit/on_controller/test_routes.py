"""A node that a daemon refuses goes by another host of its pool."""

from testpool import scripted
from testpool.scripted import host, result
from unit.on_controller import test_role
from unit.on_controller.test_role import on_both_cores, play

run = test_role.run


def shut_out(vacating):
    """A node that may neither ask its schedd nor vacate, and the host that may."""
    ghost = {**result("ghost_slot", "slot1@ep"), "for_pool_host": "question"}
    left = {**result("ghost_slot", "slot1@ep", outcome="failed"), "for_pool_host": "[0]"}
    ended = [{**left["findings"][0], "outcome": "cleared", "details": {"submitter": None}}]
    unsettled = {"hosts": {"ep": {"ghost_slot": None}}, "overview": scripted.NOBODY}
    node = scripted.survey({"ghost_slot": ghost}, daemons=["STARTD"], questions={"ghost_slot": "{}"})
    return {
        "ep": host(survey=node, clear={"kinds": {"ghost_slot": left}}),
        "cm": host(
            query_pool=unsettled, ask_for_node={"answer": "word"}, vacate_for_node=vacating or {"answer": ended}
        ),
    }


@on_both_cores
def test_a_node_gets_a_new_answer_for_its_clearing_and_its_claim_is_vacated_for_it(run):
    played = run("remediate", shut_out(None), condor_cleanup_kinds="ghost_slot")
    steps = [f"{name} {step}" for name, step, __ in played.calls[3:]]
    carrying = ["ep survey", "cm ask_for_node"]
    assert steps == [*carrying, "ep survey", *carrying, "ep clear", "cm vacate_for_node"]
    assert (played.sent("ask_for_node")["cm"]["from_node"], played.sent("clear")["ep"]["carried"]) == (
        "question",
        "word",
    )
    assert (played.report["summary"]["cleared"], played.report["summary"]["failed"]) == (1, 0)


def test_a_claim_that_nobody_vacated_fails_the_run(run):
    played = run("remediate", shut_out("dies"), status=2, condor_cleanup_kinds="ghost_slot")
    assert (played.report["summary"]["cleared"], played.report["summary"]["failed"]) == (0, 1)


def test_a_later_batch_is_served_by_the_central_manager_of_an_earlier_one(run):
    hosts = shut_out(None)
    played = run(play(serial=1), {"cm": hosts["cm"], "ep": hosts["ep"]}, condor_cleanup_kinds="ghost_slot")
    assert list(played.sent("query_pool")) == list(played.sent("vacate_for_node")) == ["cm"]
