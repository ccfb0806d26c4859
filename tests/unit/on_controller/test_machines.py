"""Hosts from ads that the test pool cannot supply."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._inventory import hosts

MASTER = {
    "Machine": "EP1.pool.test",
    "MyAddress": "<10.89.0.5:9618?addrs=10.89.0.5-9618&alias=ep1.pool.test&noUDP&sock=master_80_73aa>",
    "CondorVersion": "$CondorVersion: 25.14.1 2026-10-16 PackageID: 25.14.1+dfsg-1 $",
    "CondorPlatform": "$CondorPlatform: X86_64-Debian_ $",
    "STARTD_Timestamp": 1792179660,
}


def host(**changes):
    return hosts.machines_in(hosts.Answer({"Master": [{**MASTER, **changes}]}, None), [], True)["ep1.pool.test"]


def test_a_host_keeps_its_role_while_the_daemon_is_down():
    groups = ["condor", "condor_execute_points", "condor_os_linux", "condor_platform_debian"]
    assert list(hosts.groups_of(host())) == [*groups, "condor_version_25_14"]


@pytest.mark.parametrize(
    ("platform", "system", "name"),
    [
        ("X86_64-Debian_13", "linux", "Debian_13"),
        ("x86_64_AlmaLinux9", "linux", "AlmaLinux9"),
        ("aarch64_AlmaLinux9", "linux", "AlmaLinux9"),
        ("PPC64LE-Ubuntu_22.04", "linux", "Ubuntu_22.04"),
        ("x86_64_Windows10", "windows", "Windows10"),
        ("x86_64_macOS13", "macos", "macOS13"),
        ("{{ 7 * 7 }}", None, None),
    ],
)
def test_platform(platform, system, name):
    variables = host(CondorPlatform=f"$CondorPlatform: {platform} $")
    assert (variables["condor_os"], variables["condor_platform"]) == (system, name)


@pytest.mark.parametrize(("given", "address"), [("<[2001:db8::5]:9618>", "2001:db8::5"), ("<-oX:1>", None), (7, None)])
def test_address(given, address):
    assert host(MyAddress=given)["condor_address"] == address


@pytest.mark.parametrize("name", ["", "-oport=1", "a b", "a\n", "{{a}}", "localhost.localdomain", "127.0.0.1", "all"])
def test_what_is_no_remote_hosts_name(name):
    assert not hosts.is_host_name(name)
