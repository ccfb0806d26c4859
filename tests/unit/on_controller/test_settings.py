"""The role's variables, as inventories, -e and surveys give them."""

import re
import shlex

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.policy import Budget
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.catalogue import KINDS
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._names import refuse_unknown
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._run.command_line import (
    AUDIT,
    REMEDIATE,
    refuse_cut_values,
    way_to_clear,
)
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._settings import Settings, variable_names
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._variables import OMITTED

RULE = {"owner": "alice", "reason": "ticket 7", "until": "2999-01-31"}


def settings(**given):
    variables = {f"condor_cleanup_{name}": value for name, value in given.items()}
    return Settings(variables, variables.get)


def surveyed(**given):
    variables = {"awx_job_id": 7, **{f"condor_cleanup_{name}": value for name, value in given.items()}}
    return Settings(variables, variables.get)


@pytest.mark.parametrize("name", [name for name in variable_names() if name.startswith("condor_cleanup_")])
def test_a_value_that_got_lost_is_not_taken_for_the_default(name):
    short = name.removeprefix("condor_cleanup_")
    lost = [(settings, None)]
    lost += [(settings, " ")] if short != "clear" else []
    lost += [(surveyed, ""), (surveyed, None)] if short in ("plan", "plan_from_artifacts", "plan_lifts_budgets") else []
    lost += [(surveyed, None)] if short == "clear" else []
    for read, value in lost:
        with pytest.raises(BadOptionError, match=f"^{name} is {'null' if value is None else 'empty'}"):
            read(**{short: value})


def test_a_survey_may_leave_some_selections_open_but_not_all():
    shared = surveyed(only_owners="alice, bob", only_groups="", only_jobs=None).shared
    assert {name: value for name, value in shared.items() if name.startswith("only")} == {
        "only_owners": ["alice", "bob"]
    }
    for lost in {"only_owners": ""}, {"only_owners": " ", "only_jobs": None}, {"only_slots": []}, {"only_groups": ","}:
        with pytest.raises(BadOptionError, match=f"^condor_cleanup_{next(iter(lost))}"):
            surveyed(**lost)


def test_by_default_all_is_looked_for_and_the_usual_kinds_are_cleared_within_budgets():
    for usual in (
        settings(),
        settings(kinds=OMITTED, clear=OMITTED, plan=OMITTED, plan_from_artifacts="false"),
        surveyed(kinds=" ", min_age="", exclude_owners=None),
    ):
        assert usual.clear == ["ghost_slot", "orphan_proc", "execute_dir", "spool"]
        assert (usual.kinds, usual.fail_on, usual.plan, usual.host_deadline) == (list(KINDS), [], None, None)
        assert usual.module_options(["spool"]) == {"exclude": [], "kinds": {"spool": {}}}


@pytest.mark.parametrize("nothing", ["", " None ", []])
def test_a_list_of_kinds_to_clear_that_is_left_empty_clears_none(nothing):
    assert settings(clear=nothing).clear == []


@pytest.mark.parametrize(
    "given",
    [
        *({"kinds": value} for value in ("none", "spol", [], ",")),
        *({"clear": value} for value in ("all", False, "phantom_job")),
        *({"exemptions": value} for value in ("alice", 7, RULE, [{**RULE, "reason": None}], [{**RULE, "until": None}])),
        *({"plan": value} for value in (True, "a\0b")),
        {"plan": "plan.json", "plan_from_artifacts": "yes"},
        {"exclude_paths": "spool/7"},
        {"ignore_budgets": "maybe"},
        *(
            {name: value}
            for name in ("min_age", "spool_min_age", "plan_lifetime", "quarantine", "unfetched_output_min_age")
            for value in ("soon", 7, "6M")
        ),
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
    ("guess", "hint"),
    [
        ("condor_cleanup_plna", "mean condor_cleanup_plan?"),
        ("condor_cleanup_plan_file", "mean condor_cleanup_plan?"),
        ("condor_cleanup_claer", "mean condor_cleanup_clear?"),
        ("CONDOR_CLEANUP_CLEAR", "mean condor_cleanup_clear?"),
        ("condor-cleanup-min-age", "mean condor_cleanup_min_age?"),
        ("condor_cleanup_spool_minage", "mean condor_cleanup_spool_min_age?"),
        ("condor_cleanup_spool_quarantine", "mean condor_cleanup_quarantine?"),
        ("condor_cleanup_exclude_users", "mean condor_cleanup_exclude_owners?"),
        ("condor_cleanup_owners", "only_owners, or its opposite, condor_cleanup_exclude_owners?"),
        ("condor_cleanup_only_users", "mean condor_cleanup_only_owners?"),
        ("condor_cleanup_orphan_exclude_commands", "mean condor_cleanup_exclude_commands?"),
        ("condor_cleanup_exempt", "mean condor_cleanup_exemptions?"),
        ("condor_cleanup_mail_to", "mean condor_report_mail_to?"),
        ("condor_report_mail_too", "mean condor_report_mail_to?"),
        ("condor_configure_trackng", "mean condor_configure_tracking?"),
        ("condor_self_check_directory", "mean condor_self_check_dir?"),
        ("condor_cleanup_dry_run", "add --check."),
        ("condor_configure_check_mode", "add --check."),
        ("condor_cleanup_hosts", "--limit or condor_hosts."),
        ("condor_cleanup_exclude_hosts", "--limit 'all:!NAME'."),
        ("condor_cleanup_xyz", "another prefix."),
    ],
)
def test_every_unknown_name_under_our_prefixes_is_refused_with_a_hint(guess, hint):
    with pytest.raises(BadOptionError, match=f"^There is no variable {guess}. ") as refusal:
        refuse_unknown([guess, "condor_cleanup_kinds"])
    assert str(refusal.value).endswith(hint)


def test_all_unknown_names_are_told_at_once_and_other_prefixes_are_the_users_own():
    own = ["condor_host", "condor_cleanup", "condor_version", "__condor_cleanup_survey", 7]
    with pytest.raises(BadOptionError) as refusal:
        refuse_unknown([*own, "condor_cleanup_noop", "condor_report_xyz"])
    assert re.findall(r"no variable (\w+)", str(refusal.value)) == ["condor_cleanup_noop", "condor_report_xyz"]


def test_the_summary_of_an_earlier_run_is_known_and_is_no_setting():
    refuse_unknown(["condor_cleanup_summary"])
    assert settings(summary=None).module_options(KINDS) == settings().module_options(KINDS)
    with pytest.raises(BadOptionError) as refusal:
        refuse_unknown(["condor_cleanup_sumary"])
    assert "condor_cleanup_summary" not in str(refusal.value)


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
    assert given.pool_budgets == {"spool": Budget(7, 25)}
    assert settings(dead_node_budget_count="1").pool_budgets == {"dead_node": Budget(1, 10)}
    assert settings(ignore_budgets="yes").pool_budgets is None


@pytest.mark.parametrize(("general", "own"), [("0", "30d"), ("30d", "0")])
def test_the_minimum_age_of_a_kind_wins_over_the_general_one(general, own):
    given = settings(min_age=general, spool_min_age=own).module_options(["spool", "ghost_slot"])
    assert given["kinds"] == {"spool": {"min_age": own}, "ghost_slot": {"min_age": general}}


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
    assert shlex.split(way_to_clear(arguments, {}, extra, "plan.json")) == [
        *("ansible-playbook", "-i", "hosts", "--limit", "ep*", "-e", "@a", "--become"),
        *("-e", '{"condor_hosts": "a b"}', "-e", '{"condor_cleanup_clear": null}', "-e", "condor_cleanup_min_age=2d"),
        REMEDIATE,
    ]


def test_orphans_are_looked_for_where_job_leftovers_are_to_be_cleared():
    assert settings(kinds="job_leftover", clear="job_leftover").kinds == ["job_leftover", "orphan_proc"]
    assert settings(kinds="job_leftover", clear="orphan_proc,job_leftover").clear == ["job_leftover"]
    assert settings(kinds="job_leftover").kinds == ["job_leftover"]
    assert settings(kinds="spool", clear="job_leftover").kinds == ["spool"]
