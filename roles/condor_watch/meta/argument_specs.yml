---
# Written by scripts/reference, from the options' definitions.
# Lists, numbers and flags are `raw`: the role reads them itself, so that `-e` and surveys work.
argument_specs:
  main:
    short_description: Install or remove the check that looks for leaks between runs
    description:
      - Needs root, systemd and psutil on the hosts. It passes over Windows hosts and those without
        HTCondor.
      - The check keeps the minimum ages, exclusions, delay and installation that the variables
        of the role C(condor_cleanup) have now.
    options:
      condor_watch_state:
        description: V(absent) removes the check, its timer, its output and its slot attributes.
          One of V(present), V(absent).
        type: str
        default: present
      condor_watch_interval:
        description: The mean time between two checks, from V(10s) to V(10m). Each wait is drawn
          from half of that to one and a half times that.
        type: str
        default: 5m
      condor_watch_metrics_dir:
        description: The folder of the host's Prometheus textfile collector, in which each check
          writes C(poolkeeper_watch.prom). It must exist, and be writable only for root and system
          accounts.
        type: str
