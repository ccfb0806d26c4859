"""Each method of tracking, set through the playbook. Under each, jobs of all three sorts start and leave nothing."""

import pytest

from testpool.provoke.configuration import ROLE_FILE, configure
from testpool.provoke.leftovers import APPTAINER, DOCKER, queue, start_all

PATIENT = ("-e", "condor_configure_timeout=10m")


@pytest.fixture(scope="module", autouse=True)
def restored(node):
    yield
    node.configure("site", "")
    configure(node, *PATIENT, state="absent", restart="drain")


def assert_jobs_run_and_leave_nothing(node):
    jobs = start_all(queue(node, escapes=True), queue(node, DOCKER), queue(node, APPTAINER))
    assert [job.is_well() for job in jobs] == [True] * len(jobs)
    node.run(f"condor_rm {' '.join(job.job.id for job in jobs)}")
    node.wait_for(" && ".join(f"[ ! -e /proc/{job.starter} ]" for job in jobs))
    assert [(job.processes(), job.left()) for job in jobs] == [([], {})] * len(jobs)


def test_auto_keeps_the_sites_cgroups_and_gid_is_refused_beside_them(node):
    assert configure(node, *PATIENT, tracking="auto").changed_hosts == set()
    assert "cgroups work here" in configure(node, *PATIENT, tracking="gid", restart="drain", status=2).output
    assert not node.host.exists(ROLE_FILE)


@pytest.mark.parametrize(
    ("site", "method"),
    [
        ("", "pid_namespace"),
        ("", "dedicated_accounts"),
        *(("BASE_CGROUP =", method) for method in ("cgroup", "pid_namespace", "dedicated_accounts", "gid")),
    ],
)
def test_method_ends_what_escapes_from_a_job(node, site, method):
    node.wait_for("! pgrep -x condor_shadow")  # or the schedd could not be restarted
    node.configure("site", site)
    configure(node, *PATIENT, tracking=method, allow_account_change="true", restart="drain")
    assert_jobs_run_and_leave_nothing(node)
