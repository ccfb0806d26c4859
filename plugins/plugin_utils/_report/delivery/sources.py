"""The saved reports that a new one is made from: files that were named, or what slices have left."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from datetime import timedelta

from ....module_utils._core.findings import stable_id
from ....module_utils._errors import BadOptionError, PoolkeeperError
from .. import saved
from ..model import FILE_NAME, Report, time_of
from .stores import Store

SLICE_NAME = re.compile(r"slice-[0-9a-f]{16}\.json")
SLICES_APART = timedelta(hours=12)  # at most, for slices of one job


def paths_of(patterns: Sequence[str], folder: str) -> list[str]:
    """Files, folders that hold a report.json, and shell patterns for either."""
    own = os.path.realpath(os.path.join(folder, FILE_NAME))

    def report_in(path: str) -> str:
        return os.path.realpath(os.path.join(path, FILE_NAME) if os.path.isdir(path) else path)

    paths = []
    for pattern in patterns:
        if os.path.exists(pattern):
            paths.append(report_in(pattern))
        elif matches := [path for path in map(report_in, sorted(glob.glob(pattern))) if path != own]:
            paths += matches  # an earlier merge's result is not a part of this one
        else:
            raise BadOptionError(f"condor_report_sources names {pattern}, but there is no such report")
    paths = list(dict.fromkeys(paths)) or [own]
    if own in paths and len(paths) > 1:
        raise BadOptionError(f"The merged report would replace its part {own}; choose another condor_report_dir")
    return paths


def slice_name(report: Report) -> str:
    """The same for the same hosts, so that a slice that is run again replaces its report."""
    return f"slice-{stable_id(sorted(map(str, report['hosts'])))}.json"


class Slices:
    def __init__(self, store: Store, directory: str) -> None:
        self._store = store
        self._paths = [f"{directory}/{name}" for name in sorted(store.names(directory)) if SLICE_NAME.fullmatch(name)]
        if not self._paths:
            raise PoolkeeperError(f"No slice has left a report in {directory} since the last merge.")
        self.notes: list[str] = []
        self.reports = self._of_the_last_job(self._readable())

    def _readable(self) -> list[Report]:
        reports = []
        for path in list(self._paths):
            try:
                reports.append(saved.parse(self._store.read(path), path))
            except saved.UnreadableReportError as error:
                self.notes.append(f"Left out of the merge. {error}")
                self._paths.remove(path)
        if not reports:
            raise PoolkeeperError(self.notes[0])
        return reports

    def _of_the_last_job(self, reports: list[Report]) -> list[Report]:
        """If a slice failed, what it left the time before must not stand in for it."""
        last = max(reports, key=lambda report: time_of(report["generated_at"]))
        start = time_of(last["generated_at"]) - SLICES_APART
        own = [one for one in reports if one["mode"] == last["mode"] and time_of(one["generated_at"]) >= start]
        if len(own) < len(reports):
            self.notes.append(f"Left out of the merge: {len(reports) - len(own)} left by the slices of an earlier job.")
        return own

    def remove(self) -> None:
        for path in self._paths:
            self._store.remove(path)
