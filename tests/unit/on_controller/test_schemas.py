import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError

from testpool.schemas import SCHEMAS, validate


def recorded(name):
    return json.loads((Path(__file__).parents[1] / "recorded" / f"{name}.json").read_text())


@pytest.mark.parametrize("name", ["report", "finding", "plan"])
def test_each_schema_is_one(name):
    Draft202012Validator.check_schema(SCHEMAS[f"{name}.schema.json"])


@pytest.mark.parametrize("name", ["report", "plan"])
def test_documents_of_a_real_pool_fit_and_may_grow(name):
    validate(name, recorded(name))
    validate(name, {**recorded(name), "added_later": 1})


def test_a_finding_may_have_any_kind_reason_and_details():
    validate("finding", {**recorded("report")["findings"][0], "kind": "later", "reason": "too", "details": {"a": []}})


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("report", lambda one: one.update(format_version=2)),
        ("report", lambda one: one.update(generated_at="2027-01-31T06:00:00")),
        ("report", lambda one: one["summary"].pop("unknown")),
        ("report", lambda one: one["hosts"]["ep1"]["kinds"]["ghost_slot"].update(leak=-1)),
        ("report", lambda one: one["findings"][0].update(verdict="clean")),
        ("report", lambda one: one["findings"][0]["cost"].update(cpus="1")),
        ("plan", lambda one: one.pop("expires_at")),
        ("plan", lambda one: one["hosts"]["ap1"]["spool"].update({"*": "everything"})),
    ],
)
def test_a_spoilt_document_does_not_fit(name, spoil):
    document = recorded(name)
    spoil(document)
    with pytest.raises(ValidationError):
        validate(name, document)
