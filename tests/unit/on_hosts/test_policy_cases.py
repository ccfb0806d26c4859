"""The Python policy, on the cases that the C# one runs too."""

import pytest
from ansible.module_utils import basic
from policy_cases import (
    assert_as_expected,
    each_refused_rule,
    each_refused_selection,
    each_refused_value,
    each_run,
    each_value,
    read_in_python,
    run_in_python,
)

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.options import ONLY
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._entry import run_module
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError


@each_value
def test_value_is_read_as_meant(reader, typed, meant):
    assert read_in_python(reader, typed) == meant


@each_refused_value
def test_bad_value_is_refused_by_name(reader, typed):
    with pytest.raises(BadOptionError, match=r"^typed accepts "):
        read_in_python(reader, typed)


@each_run
def test_policy(case):
    assert_as_expected(run_in_python(case), case)


@each_refused_rule
def test_rule_that_would_protect_nothing_is_refused(rule):
    with pytest.raises(BadOptionError, match="exclude accepts"):
        run_in_python({"options": {"exclude": [rule]}, "leaks": []})


@each_refused_selection
def test_doubtful_selection_is_refused(selection):
    with pytest.raises(BadOptionError, match=f"{next(iter(selection))} accepts"):
        run_in_python({"options": selection, "leaks": []})


@pytest.mark.parametrize("jobs", [12.1, [12.1], [], "", "12.", "12.*", "12.0 13.0", "#12.0", "012.0", "ap 1#12.0"])
def test_doubtful_job_id_is_refused(jobs):
    with pytest.raises(BadOptionError, match="only_jobs accepts"):
        run_in_python({"options": {"only_jobs": jobs}, "leaks": []})


def test_a_module_refuses_a_null_selection(capsys, monkeypatch):
    monkeypatch.setattr(basic, "_ANSIBLE_ARGS", b'{"ANSIBLE_MODULE_ARGS": {"only_owners": null}}')
    monkeypatch.setattr(basic, "_ANSIBLE_PROFILE", "legacy", raising=False)  # from ansible-core 2.19
    with pytest.raises(SystemExit):
        run_module(ONLY, lambda settings, check_mode: {"changed": True})
    assert "only_owners accepts" in capsys.readouterr().out
