"""The JSON Schemas of a report and of a finding, made from their types."""

import json
import re
from datetime import datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from ansible_collections.poolkeeper.htcondor.plugins.module_utils import _protocol as protocol
from ansible_collections.poolkeeper.htcondor.plugins.plugin_utils._report import model

FINDING, REPORT = "finding.schema.json", "report.schema.json"
GROWTH = "Later releases may add keys, kinds and reasons."
TIME = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?([Zz]|[+-]\d\d:\d\d)$"
NAMED = {
    FINDING: {"id": protocol.Id, "code": protocol.Code, "time": model.Time, "cost": protocol.Resources},
    REPORT: {"totals": protocol.Totals, "host": model.Host, "earlier": model.EarlierFinding},
}
REFERENCES = {
    model.Finding: FINDING,
    **{shape: f"{file}#/$defs/{name}" for file, shapes in NAMED.items() for name, shape in shapes.items()},
}
PLAIN = {
    Any: {},
    NoneType: {"type": "null"},
    bool: {"type": "boolean"},
    str: {"type": "string"},
    int: {"type": "integer", "minimum": 0},
    float: {"type": "number", "minimum": 0},
}


def schema_of(shape):
    return {"$ref": REFERENCES[shape]} if shape in REFERENCES else written_out(shape)


def written_out(shape):
    origin, parts = get_origin(shape), get_args(shape)
    if origin is Annotated:
        *rest, last = parts
        if isinstance(last, str):
            return {"description": last, **schema_of(Annotated[tuple(rest)] if rest[1:] else rest[0])}
        assert last is datetime or isinstance(last, re.Pattern)
        return {
            **PLAIN[str],
            **({"format": "date-time", "pattern": TIME} if last is datetime else {"pattern": last.pattern}),
        }
    if origin in (Union, UnionType):
        own = schema_of(parts[0])
        return {**own, "type": [own["type"], "null"]} if "type" in own else {"anyOf": [own, PLAIN[NoneType]]}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin is list:
        return {"type": "array", "items": schema_of(parts[0])}
    if origin is dict:
        return {"type": "object", "propertyNames": schema_of(parts[0]), "additionalProperties": schema_of(parts[1])}
    if is_typeddict(shape):
        fields = {name: schema_of(one) for name, one in get_type_hints(shape, include_extras=True).items()}
        return {
            "type": "object",
            "required": [one for one in fields if one in shape.__required_keys__],
            "properties": fields,
        }
    return PLAIN[shape]


def document(file, shape, title, description):
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Written by scripts/reference, from _protocol.py and _report/model.py.",
        "title": f"{title} of poolkeeper.htcondor",
        "description": f"{description} {GROWTH}",
        **written_out(shape),
        "$defs": {name: written_out(one) for name, one in NAMED[file].items()},
    }
    text = json.dumps(schema, indent=2).replace(f'"{file}#', '"#')
    # What holds nothing nested stands on one line.
    flat = re.compile(r'[{\[]\n(?:[^{}\[\]"]|"(?:[^"\\]|\\.)*")*[}\]]')
    return flat.sub(lambda match: json.dumps(json.loads(match[0])), text) + "\n"


def files():
    thing, run = "One thing that leaked, or looked as if it had.", "One run over a pool, or several merged."
    return {
        f"docs/schemas/{FINDING}": document(FINDING, model.Finding, "A finding", thing),
        f"docs/schemas/{REPORT}": document(REPORT, model.Document, "report.json", run),
    }
