"""A host's variables as Ansible would work them out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible import errors

from ..module_utils._errors import BadOptionError
from ._variables import OMITTED, Lookup

_OMIT_ERROR = getattr(errors, "AnsibleValueOmittedError", ())  # before ansible-core 2.19, `omit` is a string


def lookup_in(variables: Mapping[str, Any], templar: Any) -> Lookup:
    """`templar` must have these variables."""

    def lookup(name: str) -> Any:
        try:
            value = _decrypted(templar.template(variables[name]))
        except errors.AnsibleError as error:
            if isinstance(error, _OMIT_ERROR):
                return OMITTED
            raise BadOptionError(f"{name} cannot be worked out: {error}") from error
        return OMITTED if isinstance(value, str) and value.startswith("__omit_place_holder__") else value

    return lookup


def _decrypted(value: Any) -> Any:
    """Before ansible-core 2.19, a value from the vault stays an object that only resembles a string."""
    if isinstance(value, list):
        return [_decrypted(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _decrypted(item) for key, item in value.items()}
    return str(value) if getattr(value, "__ENCRYPTED__", False) else value
