"""A report without leaks says what it does not rule out, in every format."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.findings import Origin
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._core.selection import Selection
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import markdown, metrics, page, scope
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report.terminal import summary_text
from unit import reports


def said(report):
    """By each format."""
    texts = summary_text(report, "report.json", ""), markdown.render(report), page.render(report)
    return [" ".join(text.split()) for text in texts]


def clean():
    report = reports.keeping(reports.recorded(), lambda one: False, generated_at=reports.day(1))
    return {**report, "inventory": None}


def young(*waits):
    leak = next(one for one in reports.recorded()["findings"] if one["verdict"] == "leak")
    spared = {**leak, "verdict": "kept", "reason": "too_young", "outcome": "none"}
    return reports.totalled(clean(), findings=[{**spared, "details": {"qualifies_in_seconds": one}} for one in waits])


def test_a_clean_pool_has_no_caveat():
    terminal, *others = said(clean())
    assert "checked No leak found. " in terminal
    assert terminal.endswith("nothing to do.")
    assert not any("looked for" in text for text in others[:1])


@pytest.mark.parametrize(
    ("waits", "words"),
    [
        ([540], "1 suspect is too young: the minimum age is reached in 9 min (2027-01-01 06:09 UTC)."),
        ([82800, 61], "the first qualifies in 1 min (2027-01-01 06:02 UTC), the last in 23 h (2027-01-02 05:00 UTC)."),
        ([None], "Of those spared, 1 suspect is too young."),  # as version 0.1.0 stored it
    ],
)
def test_suspects_that_are_too_young_are_no_clean_bill(waits, words):
    for text in said(young(*waits)):
        assert (words in text, "No leak proved yet" in text, "No leak found" in text) == (True, True, False)


def test_ghosts_that_nobody_looked_for_are_named():
    report = reports.slice_of(clean(), "ap1", "cm")
    report["summary"]["kinds"] = clean()["summary"]["kinds"]
    for text in said({**report, "inventory": {"only_in_collector": ["ep1", "ep2"], "only_in_inventory": []}}):
        assert "No leak found in what was looked for" in text
        assert "is an execute point, so these were not looked for: ghost_slot" in text
        assert "not looked at: 2 machines of the pool" in text


def test_kinds_that_a_setting_leaves_out_are_named():
    report = reports.slice_of(clean(), "ap1", scope=scope.scope_of("spool", None, 1))
    assert all("condor_cleanup_kinds leaves out ghost_slot" in text for text in said(report))


@pytest.mark.parametrize("more", [{}, {"scope": scope.scope_of("all", None, None)}], ids=["0.1.0", "now"])
def test_the_metrics_tell_how_much_they_cover(more):
    report = reports.unreachable(reports.recorded(), "ep2", **more)
    assert metrics.extent_of(metrics.render(report)) == scope.Extent.of(report)
    assert scope.Extent.of(report).hosts == 5


def test_what_a_run_was_not_narrowed_to_needs_no_person():
    leak = next(one for one in reports.recorded()["findings"] if one["verdict"] == "leak")
    other = {**leak, "outcome": "held_back", "outcome_reason": "not_selected"}
    details = [Selection(owners=["carol"]).misses(Origin(user)) for user in ("bob", "")]
    findings = [{**other, "id": str(at) * 16, "outcome_detail": detail} for at, detail in enumerate(details)]
    texts = said(reports.totalled(clean(), findings=findings, mode="remediate"))
    for text in texts:
        assert "2 leaks on 1 host: 2 not selected" in text
        assert f"Of those not selected, 1 leak could not be attributed: {leak['kind']}." in text
    assert "Needs a person" not in texts[0]
    assert texts[0].endswith("nothing to do in what was selected.")
