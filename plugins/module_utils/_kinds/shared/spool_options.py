"""The option of everything that looks into a spool."""

from __future__ import annotations

from ..._core import options

ALTERNATE_ROOTS = (
    options.paths()
    ._replace(variable="condor_cleanup_spool_alternate_roots")
    .described(
        "Further roots that C(ALTERNATE_JOB_SPOOL) sends sandboxes to. "
        "It is an expression, so they cannot be listed from the configuration."
    )
)
