"""The role's variables, as inventories, -e and surveys give them."""

import shlex

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._leaks.catalogue import KINDS
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._sweep.policy import Budget
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._command_line import (
    AUDIT,
    REMEDIATE,
    refuse_cut_values,
    way_to_clear,
)
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._settings import Settings

RULE = {"owner": "alice", "reason": "ticket 7", "until": "2999-01-31"}


def settings(**given):
    variables = {f"condor_cleanup_{name}": value for name, value in given.items()}
    return Settings(variables, variables.get)


def test_by_default_all_is_looked_for_and_the_usual_kinds_are_cleared_within_budgets():
    for usual in (
        settings(),
        settings(kinds=" ", plan="", plan_from_artifacts="false", min_age=""),
        settings(kinds=[], clear=None),
    ):
        assert usual.clear == ["ghost_slot", "orphan_proc", "execute_dir", "spool"]
        assert (usual.kinds, usual.fail_on, usual.plan, usual.host_deadline) == (list(KINDS), [], None, 7200)
        assert usual.module_options(["spool"]) == {"exclude": [], "kinds": {"spool": {}}}


@pytest.mark.parametrize("nothing", ["", " None ", []])
def test_a_list_of_kinds_to_clear_that_is_left_empty_clears_none(nothing):
    assert settings(clear=nothing).clear == []


@pytest.mark.parametrize(
    "given",
    [
        *({"kinds": value} for value in ("none", "spol")),
        *({"clear": value} for value in ("all", False, "phantom_job")),
        *({"exemptions": value} for value in ("alice", 7, RULE, [{**RULE, "reason": None}], [{**RULE, "until": None}])),
        *({"plan": value} for value in (True, "a\0b")),
        {"plan": "plan.json", "plan_from_artifacts": "yes"},
        {"exclude_paths": "spool/7"},
        {"ignore_budgets": "maybe"},
        {"min_age": "soon"},
        {"spool_budget_count": "-1"},
        {"spool_pool_budget_percent": "200"},
        {"host_deadline": "0"},
    ],
    ids=str,
)
def test_a_bad_value_is_refused_by_name(given):
    with pytest.raises(BadOptionError, match=f"^condor_cleanup_{next(iter(given))} "):
        settings(**given)


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("plna", "plan"),
        ("claer", "clear"),
        ("CLEAR", "clear"),
        ("spool_minage", "spool_min_age"),
        ("exclude_users", "exclude_owners"),
        ("orphan_exclude_commands", "exclude_commands"),
        ("exempt", "exemptions"),
    ],
)
def test_a_misspelt_variable_is_refused(slip, meant):
    with pytest.raises(BadOptionError, match=f"Did you mean condor_cleanup_{meant}\\?"):
        settings(**{slip: "x"})


def test_other_names_are_the_users_own():
    assert settings(hour=3, user="root", path="/opt", playbook="site.yml").clear == settings().clear


def test_only_a_plan_or_a_true_flag_lifts_the_budgets():
    lifting = [{"plan": "plan.json"}, {"plan_from_artifacts": "true"}, {"ignore_budgets": "yes"}]
    assert [settings(**given).shared["ignore_budgets"] for given in lifting] == [True] * 3
    assert settings(ignore_budgets="false").shared["ignore_budgets"] is False


def test_limits_reach_their_own_kind():
    given = settings(spool_budget_count="3", spool_min_age="2d", spool_pool_budget_count="7", deadline="1h")
    assert given.module_options(["spool", "ghost_slot"])["kinds"] == {
        "spool": {"budget_count": 3, "min_age": "2d"},
        "ghost_slot": {},
    }
    assert (given.brakes["spool"], given.brakes["ghost_slot"]) == (Budget(7, 25), Budget(50, 10))
    assert (given.host_deadline, settings(confirm_delay="3h").host_deadline) == (8 * 3600, 6 * 3600)
    assert settings(min_age="9d", spool_min_age=0).module_options(["spool"])["kinds"] == {"spool": {"min_age": "9d"}}


@pytest.mark.parametrize(
    ("key", "typed", "patterns"),
    [
        ("owner", "alice,bob", ["alice", "bob"]),
        ("owner", "alice bob", ["alice bob", "alice", "bob"]),
        ("slot", ["slot1 slot2"], ["slot1 slot2", "slot1", "slot2"]),
        ("path", "/a b /c", ["/a b /c", "/a b", "/c"]),
        ("command", "python train.py", ["python train.py"]),
    ],
)
def test_exclusions_and_exemptions_reach_the_hosts(key, typed, patterns):
    given = settings(**{f"exclude_{key}s": typed}, exemptions=[RULE])
    assert given.module_options([])["exclude"] == [*({key: pattern} for pattern in patterns), RULE]


@pytest.mark.parametrize("typed", ["condor_hosts=ep*, !ep1", "a=1 condor_cleanup_min_age=30 d b=2"])
def test_a_value_that_ansible_cuts_at_a_space_is_refused(typed):
    with pytest.raises(BadOptionError, match=r"^condor_\w+ is cut short"):
        refuse_cut_values({"extra_vars": ["@vars.yml", typed]})


def test_whole_values_and_other_peoples_variables_pass():
    typed = [
        "condor_hosts='a, b'  condor_cleanup_min_age={{ age }} ",
        '{"a": "b condor_x=1 c"}',
        "greeting=hi there",
        "",
    ]
    refuse_cut_values({"extra_vars": typed})


def test_the_next_command_keeps_the_hosts_and_our_variables_and_shows_no_other():
    arguments = {"args": [AUDIT], "inventory": ["hosts"], "subset": "ep*", "become": True, "extra_vars": ["@a", "b=c"]}
    extra = {"condor_hosts": "a b", "condor_cleanup_clear": None, "condor_cleanup_min_age": "2d", "password": "secret"}
    assert shlex.split(way_to_clear(arguments, {}, extra)) == [
        *("ansible-playbook", "-i", "hosts", "--limit", "ep*", "-e", "@a", "--become"),
        *("-e", '{"condor_hosts": "a b"}', "-e", '{"condor_cleanup_clear": null}', "-e", "condor_cleanup_min_age=2d"),
        REMEDIATE,
    ]
