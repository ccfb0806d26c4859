"""Turning the test pool into the shapes that sites build. Each restarts the daemons of its hosts."""

from functools import partial

from ..host import Host
from ..pool import SHARED, together
from ..waiting import until
from . import slots

CHILDREN = (9621, 9622, 9623)
TARBALL = "/opt/htcondor"
UNPACK = f"""
systemctl stop condor
mkdir -p {TARBALL}/bin {TARBALL}/sbin
for folder in bin sbin; do
  cp -aL /usr/$folder/condor* {TARBALL}/$folder
done
rm /usr/bin/condor* /usr/sbin/condor*
mv /etc/condor {TARBALL}/etc
sed -i 's,/etc/condor,{TARBALL}/etc,g' {TARBALL}/etc/condor_config
cat >{TARBALL}/etc/config.d/60-tarball.conf <<'END'
BIN = {TARBALL}/bin
SBIN = {TARBALL}/sbin
SEC_PASSWORD_DIRECTORY = {TARBALL}/etc/passwords.d
SEC_TOKEN_SYSTEM_DIRECTORY = {TARBALL}/etc/tokens.d
END
mkdir -p /etc/systemd/system/condor.service.d
printf '%s\\n' '[Service]' Environment=CONDOR_CONFIG={TARBALL}/etc/condor_config ExecStartPre= ExecStart= \\
  'ExecStart={TARBALL}/sbin/condor_master -f' >/etc/systemd/system/condor.service.d/tarball.conf
systemctl daemon-reload
systemctl start condor
"""
HA_NAME = "queue@pool.test"
HA_SPOOL = f"{SHARED}/spool"
HIGH_AVAILABILITY = f"""
DAEMON_LIST = MASTER
MASTER_HA_LIST = SCHEDD
SCHEDD_NAME = {HA_NAME}
SPOOL = {HA_SPOOL}
HA_LOCK_URL = file:{HA_SPOOL}
HA_POLL_PERIOD = 2
VALID_SPOOL_FILES = $(VALID_SPOOL_FILES) SCHEDD.lock
PREEN =
"""


class TarballHost(Host):
    """The tests' own commands are told where HTCondor is. Ansible's are not."""

    def attempt(self, script, *arguments, **options):
        paths = f"PATH={TARBALL}/bin:{TARBALL}/sbin:$PATH CONDOR_CONFIG={TARBALL}/etc/condor_config"
        return super().attempt(f"export {paths}\n{script}", *arguments, **options)


def _restart_with(host, name, text):
    host.write(f"/etc/condor/config.d/60-{name}.conf", f"{text}\n")
    host.run("systemctl restart condor")


def _await_startd(host):
    def is_listed():
        address = host.attempt(f"{slots.STATUS} -af MyAddress").stdout.strip()
        return address and address in host.pool.cm.attempt("condor_status -af MyAddress").stdout

    until(is_listed, f"the new startd of {host}")


def child_collectors(pool, host):
    """The central manager gets three children, and the host draws one each time that it reads its configuration."""
    children = (f"use FEATURE : ChildCollector({port}, {port})" for port in CHILDREN)
    own_ports = (f"COLLECTOR{port}.USE_SHARED_PORT = False" for port in CHILDREN)
    pool.cm.configure("children", "\n".join([*children, *own_ports]))
    for port in CHILDREN:
        until(partial(host.succeeds, f"condor_status -pool {pool.cm.fqdn}:{port}"), f"the child on port {port}")
    _restart_with(host, "child", f"COLLECTOR_HOST = $(CONDOR_HOST):$RANDOM_INTEGER({CHILDREN[0]}, {CHILDREN[-1]})")
    _await_startd(host)


def behind_ccb(host):
    _restart_with(host, "ccb", "CCB_ADDRESS = $(CONDOR_HOST)\nPRIVATE_NETWORK_NAME = rack5")
    until(lambda: "CCBID" in host.attempt(f"{slots.STATUS} -af MyAddress").stdout, f"{host} to reach its broker")
    _await_startd(host)


def second_collector(pool, host, reporting):
    """A collector on that host. Those that report to both name it first."""
    both = f"COLLECTOR_HOST = {host.fqdn}, $(CONDOR_HOST)"
    _restart_with(host, "second-collector", f"{both}\nDAEMON_LIST = $(DAEMON_LIST) COLLECTOR")
    until(lambda: host.succeeds(f"condor_status -pool {host.fqdn}"), "the second collector")
    together(*(partial(one.configure, "two-collectors", both) for one in reporting))
    until(lambda: host.run(f"condor_status -pool {host.fqdn} -af Name"), "a slot in the second collector")


def tarball(pool, host):
    """Moves the packaged programs and configuration away, and returns the host to use from then on."""
    host.run(UNPACK)
    host = pool.hosts[host.name] = TarballHost(pool, host.name, host.address)
    _await_startd(host)
    return host


def runs_the_schedd(host):
    return host.fqdn == host.pool.cm.attempt(f"condor_status -schedd {HA_NAME} -af Machine").stdout.strip()


def highly_available_schedd(active, standby):
    active.run(f"install -d -o condor -g condor {SHARED} {HA_SPOOL}")
    standby.run("systemctl stop condor")
    _restart_with(active, "high-availability", HIGH_AVAILABILITY)
    until(partial(runs_the_schedd, active), f"the schedd on {active}")
    _restart_with(standby, "high-availability", HIGH_AVAILABILITY)


def fail_over(active, standby):
    """The schedd crashes, and its master stands by from then on."""
    slots.crash(active, "schedd")
    until(lambda: standby.pids("condor_schedd.*"), f"the schedd on {standby}")
    active.run("condor_on -daemon schedd")
    until(partial(runs_the_schedd, standby), f"the collector to hear from the schedd on {standby}")


def schedd_closed_to(access_point, *nodes):
    access_point.configure("closed", f"SCHEDD.DENY_READ = {', '.join(node.address for node in nodes)}")
    for node in nodes:
        query = f"condor_q -name {access_point.fqdn} -allusers"
        until(lambda node=node, query=query: not node.succeeds(query), f"{access_point} to refuse {node}")


def host_based_security(node):
    """Only the central manager is ADMINISTRATOR there."""
    _restart_with(
        node, "host-based", "use SECURITY : HOST_BASED\nALLOW_WRITE = *.pool.test\nALLOW_DAEMON = *.pool.test"
    )
    _await_startd(node)
