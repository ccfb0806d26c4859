"""timed.py RECORD COMMAND...: runs a command, and writes what it and its children used to RECORD."""

import json
import os
import sys
import time

record, *command = sys.argv[1:]
began = time.monotonic()
__, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
used = {"cpu": usage.ru_utime + usage.ru_stime, "wall": time.monotonic() - began, "peak_mb": usage.ru_maxrss * 1024e-6}
with open(record, "w") as file:
    json.dump(used, file)
sys.exit(os.waitstatus_to_exitcode(status))
