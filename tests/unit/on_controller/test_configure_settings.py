"""The variables of the role condor_configure."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import BadOptionError
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils import _configure_settings


def read(**variables):
    given = {f"condor_configure_{name}": value for name, value in variables.items()}
    return _configure_settings.read(given, given.__getitem__)


def test_strings_of_a_survey_mean_what_yaml_means():
    typed = read(debug=["load", "hooks"], hook_wrapper=False, hook_timeout=300, settings={"A": 1}, tracking="gid")
    assert typed == read(
        debug="Hooks, load", hook_wrapper="false", hook_timeout="5m", settings="A = 1", tracking="GID "
    )
    assert read(**{name.removeprefix("condor_configure_"): "" for name in _configure_settings.VARIABLES}) == read(
        debug="none"
    )
    assert read()["settings"] == {} and read(execute_login_is_dedicated="0")["execute_login_is_dedicated"] is False


def test_debug_flags_follow_the_sites_own_and_bound_the_log():
    settings = read(debug="tracking,hooks", debug_flags={"starter": "d_job:2, D_FULLDEBUG"}, debug_log_size="10m")
    assert settings["settings"] == {
        "STARTD_DEBUG": "$(STARTD_DEBUG) D_PROCFAMILY",
        "MAX_STARTD_LOG": "10 Mb",
        "STARTER_DEBUG": "$(STARTER_DEBUG) D_PROCFAMILY D_FULLDEBUG D_JOB:2",
        "MAX_STARTER_LOG": "10 Mb",
    }


def test_preen():
    settings = read(preen_interval="6h", preen_args="-m", preen_admin="root")
    assert settings["settings"] == {"PREEN_INTERVAL": "21600", "PREEN_ARGS": "-m", "PREEN_ADMIN": "root"}


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"tracking": "cgroups"}, "condor_configure_tracking accepts one of none, auto"),
        ({"debug": "everything"}, "condor_configure_debug accepts"),
        ({"debug_flags": "startd=D_FULLDEBG"}, "Did you mean D_FULLDEBUG"),
        ({"debug_flags": {"stard": "D_JOB"}}, "flags for master"),
        ({"debug_log_size": "0"}, "a size with its unit"),
        ({"preen_interval": "0"}, "a second or more"),
        ({"preen_args": "-m\nSTART = False"}, "must be one line"),
        ({"file_name": "../x.conf"}, "without its folder"),
        ({"tracking_gids": "0-100"}, "from 1000 up"),
        ({"account_prefix": "a|.*"}, "small letters"),
        ({"batch_size": "0"}, "a number of hosts"),
        ({"debug": "load", "settings": {"startd_debug": "D_JOB"}}, "keep one"),
    ],
)
def test_bad_value_is_named(variables, words):
    with pytest.raises(BadOptionError, match=words):
        read(**variables)
