"""Child collectors, several collectors, and an HTCondor that is found by its master."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import pool_identity, tarball
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.collector import Collectors
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.config import Config
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host.installation import Installation


@pytest.mark.parametrize(
    ("view_host", "collector_host", "parents"),
    [
        ("", "cm.example.org", ()),
        ("cm.example.org", "cm.example.org", ("outside.example.org",)),
        ("127.0.0.1", "cm:9618", ("outside.example.org:9618",)),
        ("a.example.org", "a.example.org, b.example.org", ("a.example.org", "b.example.org")),
        ("statistics.example.org", "cm.example.org", ()),
        ("cm.example.org:12345", "cm.example.org", ()),
    ],
)
def test_only_a_collector_that_forwards_to_its_own_pool_is_a_child(view_host, collector_host, parents):
    knobs = {"FULL_HOSTNAME": "cm.example.org", "CONDOR_VIEW_HOST": view_host, "COLLECTOR_HOST": collector_host}
    assert pool_identity.parents_of("outside.example.org:9620", Config(knobs)) == parents


class Pool(Installation):
    """The collectors a and b, and their child kid."""

    def __init__(self, collector_host, down=()):
        super().__init__(1, bin_dir="/nowhere")
        self.config, self.down, self.told = Config({"COLLECTOR_HOST": collector_host}), down, []

    def run(self, program, *arguments, environment=None):
        host = environment["_CONDOR_COLLECTOR_HOST"] if environment else arguments[1]
        if host in self.down:
            raise NoAnswerError(f"{host} is down")
        self.told += [host] * (program == "condor_advertise")
        return f"FULL_HOSTNAME = {host}\nCOLLECTOR_HOST = a, b\nCONDOR_VIEW_HOST = {'a, b' * (host == 'kid')}\n"


def test_a_child_stands_for_all_its_parents():
    assert pool_identity.ask_collector_names(Pool("kid")) == {"kid": "a,b"}


@pytest.mark.parametrize(("hosts", "down", "told"), [("a, b", "a", ["b"]), ("kid", "", ["a", "b", "kid"])])
def test_an_ad_is_withdrawn_from_each_collector_that_listens(hosts, down, told):
    pool = Pool(hosts, down.split())
    Collectors(pool).invalidate_slot("slot1@ep", "<192.0.2.1:9618>")
    assert pool.told == told


def test_withdrawing_an_ad_fails_if_none_listens():
    with pytest.raises(NoAnswerError, match=r"a is down.*ALLOW_ADVERTISE_STARTD"):
        Collectors(Pool("a, b", ["a", "b"])).invalidate_slot("slot1@ep", "<192.0.2.1:9618>")


def master_with(**changes):
    facts = {
        "is_root": True,
        "shares_our": True,
        "shares_our_root": True,
        "is_setuid": False,
        "program": "/opt/condor/sbin/condor_master",
        "environment": {"CONDOR_CONFIG": "/opt/condor/etc/config"},
        "arguments": ["condor_master", "-f"],
        "effective_uid": 64,
        **changes,
    }
    readers = {name: it if callable(it) else lambda *__, it=it: it for name, it in facts.items()}
    return tarball.root_master(SimpleNamespace(**readers))


def test_master_shows_its_programs_and_its_configuration():
    assert master_with() == ("/opt/condor/bin", "/opt/condor/etc/config", 64, ())
    assert master_with(arguments=["condor_master", "-c", "/srv/config"]).config_file == "/srv/config"


@pytest.mark.parametrize(
    "change",
    [
        {"is_root": False},
        {"shares_our": False},
        {"shares_our_root": False},
        {"is_setuid": True},
        {"program": "/usr/bin/sudo"},
        {"environment": {"_CONDOR_SCRATCH_DIR": "/execute/dir_7"}},
    ],
    ids=str,
)
def test_master_of_a_user_a_job_or_a_container_shows_nothing(change):
    assert master_with(**change) is None


def test_process_that_gives_up_root_while_it_is_read_is_no_master():
    assert master_with(is_root=iter([True, False]).__next__) is None


def test_of_two_installations_neither_is_chosen():
    with pytest.raises(NoAnswerError, match="2 installations"):
        tarball.locate(frozenset([master_with(), master_with(environment={})]), None)


def test_path_through_a_folder_that_anyone_may_write_to_is_doubted(tmp_path):
    (tmp_path / "link").symlink_to("/usr/bin")
    tmp_path.chmod(0o777)
    assert tarball._doubt_about(Path("/usr/bin"), {0}) is None
    assert tarball._doubt_about(tmp_path / "link", {0, os.getuid()}).endswith(f"may write to {tmp_path}")


@pytest.mark.parametrize("name", ["bin/condor_status", "sbin/condor_advertise", "lib/libcondor_utils.so.1"])
def test_each_program_and_library_of_a_tarball_must_be_closed_to_users(tmp_path, monkeypatch, name):
    (path := tmp_path / name).parent.mkdir()
    path.touch()
    monkeypatch.setattr(tarball, "_doubt_about", lambda one, __: "it is a user's" if one == path else None)
    with pytest.raises(NoAnswerError, match="it is a user's"):
        tarball.locate(frozenset([tarball.Master(str(tmp_path / "bin"), None, 0)]), None)
