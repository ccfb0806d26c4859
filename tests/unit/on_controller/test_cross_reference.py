"""Skipped groups beside the ghosts that are charged to them."""

from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.cross_reference import annotate


def finding(kind, subject, verdict, reason, **details):
    common = {"id": subject, "host": "h", "evidence": "Seen.", "cost": {"cpus": 2}}
    return {**common, "kind": kind, "subject": subject, "verdict": verdict, "reason": reason, "details": details}


def ghost(slot, group, verdict="leak"):
    return finding("ghost_slot", slot, verdict, "job_gone", accounting_group=group)


def skip(group):
    return finding("log_fault", group, "advice", "group_skipped_below_quota", group=group)


def test_a_group_gets_its_own_proved_ghosts_and_no_others():
    own = [ghost("a", "Group_Phys.bob@pool.test"), {**ghost("b", "group_phys.alice"), "kind": "dead_node"}]
    others = [ghost("c", "group_phys.sub.bob@pool.test"), ghost("d", None), ghost("e", "group_phys.bob", "kept")]
    skipped, first, __, *rest = annotate([skip("group_phys"), *own, *others])
    assert [one["subject"] for one in skipped["details"]["ghosts"]] == ["a", "b"]
    assert "2 ghost slots with 4 cores charged to it: a, b." in skipped["evidence"]
    assert "The negotiator skips group_phys" in first["evidence"]
    assert rest == others


def test_a_group_without_ghosts_says_so():
    (skipped,) = annotate([skip("group_phys")])
    assert (skipped["details"]["ghost_cpus"], "no ghost slot" in skipped["evidence"]) == (0, True)
