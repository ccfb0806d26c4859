"""Starts a pool, makes it leak beside healthy jobs, audits it, cleans it, and removes it."""

import shutil
import time

from . import sample
from .controller import play
from .podman import CHECKOUT, image

# The leaks are only seconds old.
SETTINGS = {"condor_cleanup_min_age": "0", "condor_cleanup_confirm_delay": "3s"}
REPORT = CHECKOUT / "condor-report"


def summary_in(output):
    start = output.index("HTCondor pool ")
    return output[start : output.index("\n", output.index("Next: ", start))]


def demo(pool, suite):
    started = time.monotonic()

    def say(text):
        print(f"[{time.monotonic() - started:4.0f} s] {text}", flush=True)

    say(f"Getting the image for Debian {suite}; building it takes a few minutes the first time")
    image(suite)
    try:
        say("Starting a central manager, two access points and two execute points")
        pool.create(suite)
        say(f"Provoking leaks beside healthy work on HTCondor {pool.cm.run('condor_version').split()[1]}")
        leaks, healthy = sample.set_up(pool)
        say(f"Leaks: {', '.join(case.name for case in leaks)}")
        say(f"Healthy look-alikes: {', '.join(case.name for case in healthy)}")
        shutil.rmtree(REPORT / "demo", ignore_errors=True)
        for playbook in "audit", "remediate":
            say(f"ansible-playbook -i INVENTORY poolkeeper.htcondor.{playbook}")
            played = play(pool, playbook, condor_report_dir=str(REPORT / "demo" / playbook), **SETTINGS)
            print(f"\n{summary_in(played.output)}\n", flush=True)
        gone = sum(not case.present() for case in leaks)
        unharmed = sum(case.present() for case in healthy)
        say(f"The hosts say: {gone} of {len(leaks)} leaks gone, {unharmed} of {len(healthy)} look-alikes unharmed")
        return 0 if (gone, unharmed) == (len(leaks), len(healthy)) else 1
    finally:
        say("Removing the pool")
        pool.destroy()
