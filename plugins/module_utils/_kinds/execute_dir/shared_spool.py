"""Local-universe sandboxes in the SPOOL of a schedd with high availability. Their starters may be on another host."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ..._core.cleaner import Cleaner
from ..._core.findings import Look, unchecked
from ..._core.listing import a_few
from ..._host import mounts
from ..._host.installation import Installation
from ..._host.schedd import host_elsewhere, is_highly_available
from ..shared.site import Site
from ..shared.standby import standing_by
from . import observer
from .records import KIND


class SharedRoot(Cleaner):
    """It clears nothing."""

    def __init__(self, host: str, root: str, site: Site) -> None:
        self._host = host
        self._root = root
        self._site = site

    def look(self, leaked: Mapping[str, str]) -> Look:
        sandboxes = observer.sandboxes_in(self._root)
        uids = self._site.daemon_uids
        names = sorted(
            one.name for one in sandboxes if not observer.starter_of(one, uids) and os.path.lexists(one.path)
        )
        why = f"no starter on this host has {a_few(names)}, but one on a host that ran the schedd earlier may"
        findings = [unchecked(KIND, self._host, self._root, "shared_spool", why)] if names else []
        return Look(findings, len(sandboxes) - len(names))


def shared_roots(condor: Installation, site: Site) -> dict[str, Cleaner]:
    shared: dict[str, Cleaner] = {}
    for daemon in (one for one in condor.daemons("SCHEDD") if is_highly_available(condor, one)):
        spool, machine = os.path.realpath(daemon.config.text("SPOOL")), host_elsewhere(condor, daemon)
        for root in (one.resolved for one in site.roots if mounts.is_within(one.resolved, spool)):
            host = condor.machine
            shared[root] = standing_by(KIND, host, root, machine) if machine else SharedRoot(host, root, site)
    return shared
