---
# Return values that several modules have. scripts/reference writes them into each module's RETURN.
- modules:
    - condor_execute_gc.py
    - condor_ghost_slots.py
    - condor_orphan_procs.py
    - condor_spool_gc.py
    - win_condor_orphan_procs.yml
    - win_condor_profile.yml
  results:
    findings:
      description: Up to O(max_findings) findings. Plainly healthy things are counted, not listed. The collection's
        C(docs/findings.md) has every field, and C(docs/reference/codes.md) every reason code.
      returned: always
      type: list
      elements: dict
      contains:
        id:
          description: The same in each run while it is the same thing. O(only) takes these.
          type: str
        verdict:
          description: V(leak), V(kept), V(unknown) or V(advice).
          type: str
        evidence:
          description: The facts behind the verdict.
          type: str
        outcome:
          description: V(none), V(would_clear), V(cleared), V(held_back) or V(failed).
          type: str
    run_id:
      description: The id under which its actions are in the host's journal.
      returned: always
      type: str
    summary:
      description: Exact counts by verdict and outcome, with C(lost), C(regained) and C(findings_omitted).
      returned: always
      type: dict
- modules:
    - condor_execute_gc.py
    - condor_ghost_slots.py
    - condor_orphan_procs.py
    - condor_spool_gc.py
  results:
    applicable:
      description: False on a host without HTCondor, or without the daemon that leaks this kind.
      returned: always
      type: bool
- modules:
    - condor_config.py
    - win_condor_config.py
  results:
    path:
      description: The file.
      returned: success
      type: str
    settings:
      description: The knobs in it, by their names in capitals.
      returned: success
      type: dict
    daemons:
      description: The daemons in C(DAEMON_LIST).
      returned: success
      type: list
      elements: str
- modules:
    - condor_facts.py
    - win_condor_facts.yml
  results:
    ansible_facts:
      description: The facts.
      returned: always
      type: dict
      contains:
        condor:
          type: dict
          contains:
            installed:
              description: Whether HTCondor's programs were found.
              type: bool
            errors:
              description: By subset, or under C(configuration) or C(daemons), why it could not be read.
              type: dict
            version:
              description: The release, such as V(24.0.3).
              type: str
            machine:
              description: The host's name according to HTCondor.
              type: str
            roles:
              description: Any of V(central_manager), V(access_point) and V(execute_point).
              type: list
              elements: str
            collectors:
              description: The entries of C(COLLECTOR_HOST).
              type: list
              elements: str
            config_files:
              description: The configuration files, with the main one first.
              type: list
              elements: str
            slots:
              description: Each with C(name), C(type), C(state), C(activity), C(cpus), C(memory_mb), C(job)
                and C(user).
              type: list
              elements: dict
            debug:
              description: By daemon, C(flags), C(log) and C(max_log).
              type: dict
