"""fill_spool.py SPOOL JOBS CLUSTER...: makes sandboxes as the schedd lays them out, and prints their paths."""

import os
import pwd
import sys

spool, jobs, *clusters = sys.argv[1:]
condor, user = pwd.getpwnam("condor"), pwd.getpwnam("alice")


def make(path, mode, owner):
    os.makedirs(path, mode, exist_ok=True)
    os.chown(path, owner.pw_uid, owner.pw_gid)


for cluster in clusters:
    make(f"{spool}/{cluster}", 0o755, condor)
    for proc in range(int(jobs)):
        sandbox = f"{spool}/{cluster}/{proc}/cluster{cluster}.proc{proc}.subproc0"
        make(os.path.dirname(sandbox), 0o755, condor)
        make(sandbox, 0o700, user)
        for name in ("job.sh", "input", "output"):
            with open(f"{sandbox}/{name}", "wb", buffering=0) as file:
                file.write(b"x" * 200)
                os.fchown(file.fileno(), user.pw_uid, user.pw_gid)
        print(sandbox)
