"""Checks a document against one of the published JSON Schemas."""

import json
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

FOLDER = Path(__file__).parents[2] / "docs" / "schemas"
SCHEMAS = {path.name: json.loads(path.read_text()) for path in FOLDER.glob("*.schema.json")}
_REGISTRY = Registry().with_resources((name, Resource.from_contents(one)) for name, one in SCHEMAS.items()).crawl()


def validate(name, document):
    """`name` is report, finding or plan. Raises jsonschema.ValidationError."""
    Draft202012Validator(SCHEMAS[f"{name}.schema.json"], registry=_REGISTRY).validate(document)
