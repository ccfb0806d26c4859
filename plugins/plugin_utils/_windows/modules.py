"""How this package reaches a host. The actions supply it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

MODULE = "win_condor_internal_host"

Result = dict[str, Any]
RunModule = Callable[[str, Mapping[str, Any]], Result]  # takes the module's name and its arguments
