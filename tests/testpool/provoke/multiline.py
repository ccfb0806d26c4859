"""Knobs in the awkward forms that HTCondor allows, and the live job that depends on one being read."""

from .spool import SECOND_SCHEDD, SECOND_SPOOL
from .spool_lookalikes import HASH_DIRECTORY, SPOOL, live, sandbox, spooled
from .stage import wait_for

FILE = "multiline"
# Each means what the pool's one-line knobs do. Whatever reads LOOKS_LIKE_KNOBS line by line is sent astray.
SAME_MEANING = """
LOOKS_LIKE_KNOBS @=note
  first line
  EXECUTE = /not/this
  SPOOL = /not/this
  DAEMON_LIST = MASTER
@note
ZZ_TAKES_THEM_IN = $(LOOKS_LIKE_KNOBS)
DAEMON_LIST @=end
  # the role's daemons
  MASTER,
  $(DAEMON_LIST)
@end
KILLING_TIMEOUT @=end
  60 /
  2
@end
"""
INTO_THE_FIRST_SPOOL = f"""
TWO.ALTERNATE_JOB_SPOOL @=end
  ifThenElse(Elsewhere =?= true,
             "{SPOOL}",
             undefined)
@end
"""


def prepare(pool):
    """Before any job starts."""
    for host in pool.ap1, pool.ap2, pool.ep1, pool.ep2:
        host.configure(FILE, SAME_MEANING)


def input_in_another_schedds_spool(pool, on=None):
    """The input of a second schedd's idle job, in the SPOOL of the first, under an id that the first has used up.

    The host can have no other piece with a second schedd. Leftovers that are there before count as of an earlier queue.
    """
    host = on or pool.ap2
    departed = spooled(host)
    departed.tool("condor_rm")
    departed.wait_until_gone()
    wait_for(host, f"[ ! -e {sandbox(departed)} ]")
    name, first_id = f"two@{host.fqdn}", f"TWO.SCHEDD_CLUSTER_INITIAL_VALUE = {departed.cluster}"
    host.run(f"{HASH_DIRECTORY} {SECOND_SPOOL}")
    host.configure("roaming", f"{SECOND_SCHEDD}\n{first_id}\n{INTO_THE_FIRST_SPOOL}")
    wait_for(host, f"condor_q -name {name} >/dev/null 2>&1")
    job = spooled(host, more="+Elsewhere = true", schedd=name)
    if job.id != departed.id or not host.exists(sandbox(job)):
        raise RuntimeError(f"Job {job.id} of {name} is not in the place of {departed.id}")
    case = live("input_in_another_schedds_spool", job)

    def undo():
        host.attempt(f"condor_rm -name {name} {job.cluster}")
        job.wait_until_gone()
        host.configure("roaming", "")
        wait_for(host, "! pgrep -f '^condor_schedd.*-local-name two'")
        host.run(f"rm -rf {SECOND_SPOOL}")

    case.undo = undo
    return case


def awkward_forms(daemon):
    """A file's text for a host that runs that daemon. Each knob to compare begins with K_."""
    other = "SCHEDD" if daemon == "STARTD" else "STARTD"
    crlf = "K_CRLF = one\r\nK_CRLF_LINES @=end\r\n a,\r\n b\r\n@end\r\nK_CRLF_GOES_ON = a \\\r\n b\r\n"
    return rf"""{SAME_MEANING}{crlf}
K_PLAIN = real
K_LINES @=other
    first

    # a comment
    K_PLAIN = forged
    K_FORGED @=end
    @end
    $(NOTHING) # not a note
    last \
      line
@other
K_TAKES_IN = before $(K_LINES) after
K_TAKES_IN_TWICE = $(K_TAKES_IN)
K_ONE_LINE @=end
  alone
@end
K_NO_LINE @=end
@end
K_GROWS = a
K_GROWS @=end
  $(K_GROWS),
  b	c
@end
K_GOES_ON = a, \
   b
k_Mixed_Case = Kept
K_QUOTED = "a, b" 'c'
K_EMPTY =
K_SIGNS = a = b # c @=end
K_OWN = everyone
{daemon.lower()}.K_OWN = own
{other}.K_OWN = other
{daemon}.K_ONLY_OWN @=end
  x
  y
@end
{other}.K_ONLY_OTHER = other
K_EMPTIED = set
{daemon}.K_EMPTIED =
{daemon}.K_LOCAL = by type
two.K_LOCAL = by name
TWO.K_ONLY_LOCAL = $(K_LOCAL) $(K_OWN)
K_VARIABLE = $ENV(SITE)
K_FROM_ENVIRONMENT = file
MASTER.{daemon}_ENVIRONMENT @=end
  "_CONDOR_K_FROM_ENVIRONMENT='it''s a ""b"";c'
   _condor_K_ONLY_ENVIRONMENT=1 SITE=here"
@end
TWO_ENVIRONMENT = _CONDOR_K_FROM_ENVIRONMENT=a b; SITE="there"
""" + "".join(f"N_{number} @=x\n{text}\n@x\nK_INT_{number} = $INT(N_{number})\n" for number, text in enumerate(NUMBERS))


NUMBERS = (
    *("010", "+5", "-3", "10 * 60", "( 2 + 3 )*4", "7 / 2", "2.9", "1e3", "1 +\n2", "8 - 2 * 3", "max({1, 4})"),
    *("TRUE", "2 > 1", "!true", "true &&\nfalse", 'ifThenElse("a" == "A", 6, 0)', "4 /* four */", "5 // five"),
)
