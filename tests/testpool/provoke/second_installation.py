"""A second HTCondor that root runs on a host, laid out as HTCondor-CE is, and HTCondors that are not the host's."""

from functools import partial

from ..host import Host
from ..jobs import submit
from ..waiting import until
from .stage import NOTES

CONFIG, LOCAL = "/etc/condor-ce/condor_config", "/var/lib/condor-ce"
SPOOL = f"{LOCAL}/spool"
KNOBS = f"""
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = {LOCAL}
LOCK = $(LOCAL_DIR)/lock
RUN = $(LOCAL_DIR)/run
ENABLE_KERNEL_TUNING = False
LOCAL_CONFIG_DIR =
use SECURITY : recommended_v9_0
include : /etc/condor/config.d/50-pool.conf
CONDOR_HOST = ap1.pool.test
COLLECTOR_HOST = $(CONDOR_HOST):9619
COLLECTOR_PORT = 9619
SHARED_PORT_PORT = 9619
SEC_PASSWORD_DIRECTORY = /etc/condor/passwords.d
SEC_TOKEN_SYSTEM_DIRECTORY = /etc/condor/tokens.d
PREEN =
"""
GATEWAY = """
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD JOB_ROUTER
JOB_ROUTER_SCHEDD2_SPOOL = /var/spool/condor
JOB_ROUTER_SCHEDD2_JOB_QUEUE_LOG = /var/spool/condor/job_queue.log
JOB_ROUTER_SCHEDD2_NAME = $(FULL_HOSTNAME)
JOB_ROUTER_SCHEDD2_POOL = cm.pool.test
JOB_ROUTER_POLLING_PERIOD = 2
JOB_ROUTER_ROUTE_NAMES = batch
JOB_ROUTER_ROUTE_batch @=end
  UNIVERSE vanilla
  REQUIREMENTS WantJobRouter =?= true
  SET Requirements Machine == "ep2.pool.test"
@end
"""
NODE = "DAEMON_LIST = MASTER STARTD"
UNIT = f"[Service]\nEnvironment=CONDOR_CONFIG={CONFIG}\nExecStart=/usr/sbin/condor_master -f\n"
# Its spool has what would be a leftover in the host's own: the id 1 has been issued, and has left.
PERSONAL = """
mkdir -p own/log own/spool own/execute; cd own
printf '%s\\n' RELEASE_DIR=/usr LIBEXEC=/usr/libexec/condor LOCAL_DIR=$PWD 'LOCK=$(LOG)' 'DAEMON_LIST=MASTER SCHEDD' \\
  USE_SHARED_PORT=False USE_PROCD=False NETWORK_INTERFACE=127.0.0.1 COLLECTOR_HOST= PREEN= \\
  "ALLOW_WRITE=$(id -un)@*" >config
export CONDOR_CONFIG=$PWD/config
setsid /usr/sbin/condor_master -f </dev/null >/dev/null 2>&1 &
master=$!
until condor_submit -terse executable=/bin/true hold=true -queue 1 </dev/null >/dev/null 2>&1; do sleep 1; done
condor_rm -all >/dev/null; sleep 2
mkdir -p spool/1/0/cluster1.proc0.subproc0
"""


class SecondHost(Host):
    """The same host, whose tools reach the second installation."""

    def attempt(self, script, *arguments, **options):
        return super().attempt(f"export CONDOR_CONFIG={CONFIG}\n{script}", *arguments, **options)

    def daemon(self, name):
        master = self.run("systemctl show --value -p MainPID condor-ce")
        return int(self.run(f"pgrep -o -P {master} -x condor_{name[:8]}"))


def install(host, daemons):
    """GATEWAY on ap1 routes jobs to the batch schedd there. NODE runs the jobs that it does not route."""
    if daemons == GATEWAY:  # the router submits in its users' names
        host.configure("gateway", "QUEUE_SUPER_USER_MAY_IMPERSONATE = .*\nPREEN =")
    host.write(CONFIG, f"{KNOBS}{daemons}\n")
    host.write("/etc/systemd/system/condor-ce.service", UNIT)
    folders = " ".join(f"{LOCAL}/{name}" for name in ("", "log", "lock", "run", "spool", "execute"))
    host.run(f"install -d -o condor -g condor {folders}; systemctl daemon-reload; systemctl restart condor-ce")
    second = SecondHost(host.pool, host.name, host.address)
    listing = f"condor_status {'' if daemons == NODE else '-schedd'} -af Name | grep ."
    until(partial(second.succeeds, listing), f"the second HTCondor of {host}")
    return second


def users_own(host):
    """The pid of its master, and the folder in its spool."""
    return int(host.run(f"{PERSONAL}echo $master", "bob")), "/home/bob/own/spool/1/0/cluster1.proc0.subproc0"


def jobs_own(access_point):
    """The same in a running job, as in a glidein. Also returns the job."""
    note = f"{NOTES}/glidein"
    script = f"export PATH=/usr/bin\n{PERSONAL}echo $master $PWD >{note}.new; mv {note}.new {note}; exec sleep 3600"
    moved = f"cd $_CONDOR_SCRATCH_DIR; unset ${{!_CONDOR_@}}\n{script}"
    job = submit(access_point, moved, user="carol", more="universe = local")  # it could own an orphan of alice's
    until(partial(access_point.exists, note), "the job's own HTCondor")
    pid, folder = access_point.run(f"cat {note}").split()
    return int(pid), f"{folder}/spool/1/0/cluster1.proc0.subproc0", job
