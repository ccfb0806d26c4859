"""The variables of the role condor_watch."""

from __future__ import annotations

from ..module_utils._watch.options import WATCH
from ._variables import variables_for

VARIABLES = variables_for("condor_watch_", WATCH)
