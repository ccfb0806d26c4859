"""Reading knobs as a daemon does. tests/pool/test_knobs.py holds the same against running daemons."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import knob_values
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Installation
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.origins import parse_dump
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._inspect.slots import possible_slots
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._kinds.shared.expressions import names_in
from unit.on_hosts.daemon_data import each_version, recorded


@each_version
@pytest.mark.parametrize("read", [Config.from_dump, parse_dump])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lines_inside_a_value_are_no_knobs(version, read, line_end):
    config = read(recorded(version, "multiline.txt").replace("\n", line_end))
    assert (config.text("K_PLAIN"), config.text("K_FORGED"), config.text("K_NO_LINE")) == ("real", "", "")
    assert config.text("K_LINES").split("\n")[:4] == ["first", "K_PLAIN = forged", "K_FORGED @=end", "@end"]
    assert config.text("K_TAKES_IN") == f"before {config.text('K_LINES')} after"
    assert config.words("K_GROWS") == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        ("7 / 2", True),
        ('ifThenElse("Owner" == "", 1, 3) // Owner', True),
        ("ifThenElse(TARGET.Long =?= true, 3600, 3)", False),
        ("ifThenElse('Long' =?= true, 3600, 3)", False),
        ("time() % 4", False),
        ('eval("Long")', False),
    ],
)
def test_only_what_depends_on_no_ad_is_evaluated(text, is_asked):
    config = Config({"A": text}, lambda expression: "3.500000000000000E+00")
    assert (config.integer("A"), config.flag("A")) == ((3, True) if is_asked else (None, None))


def test_a_comment_refers_to_nothing():
    assert names_in("Memory > 1 // LoadAvg\n&& Disk > 1") == ["Memory", "Disk"]


def test_share_of_a_slot_type_on_several_lines():
    knobs = {"NUM_CPUS": "8", "NUM_SLOTS_TYPE_1": "1", "SLOT_TYPE_1_PARTITIONABLE": "true"}
    assert possible_slots(Config({**knobs, "SLOT_TYPE_1": "cpus = 2\nmemory = 50%"})) == ["slot1_1", "slot1_2"]


@pytest.mark.parametrize(
    ("value", "entries"),
    [("A=1 2;\n B=3", ["A=1 2", "B=3"]), ('''"A='it''s ""x""'\nB=;"''', ['A=it\'s "x"', "B=;"]), ('"A=\'"', None)],
)
def test_both_forms_of_an_environment(value, entries):
    assert knob_values.environment_entries(value) == entries


def test_a_starter_reads_with_the_environment_of_its_startd():
    class Recording(Installation):
        def _dump(self, *arguments, environment=None):
            return Config({**of_master, **environment})

    of_master = {"STARTD_ENVIRONMENT": "_CONDOR_A=1;LD_PRELOAD=x.so", "STARTD_ARGS": "-c /etc/other"}
    starter = Recording(1).config_of("STARTER")
    assert [starter.text(name) for name in ("_CONDOR_A", "LD_PRELOAD", "CONDOR_CONFIG")] == ["1", "", "/etc/other"]
