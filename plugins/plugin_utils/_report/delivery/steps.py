"""What the role condor_report does: deliver the report of a run, or make one from saved ones and deliver that."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ....module_utils._errors import PoolkeeperError
from .. import folder, history, merge, metrics, saved, scope, trend
from ..model import FILE_NAME, Report
from ..overview import Overview
from . import mail, sources
from .settings import DeliverySettings
from .stores import Store

METRICS_NAME = "poolkeeper.prom"  # the collector's folder is shared with other programs
PUBLIC, PRIVATE = 0o644, 0o600


class Delivery:
    """A destination that fails stops no other. `troubles` says which did, and `done` where the report went."""

    def __init__(self, settings: DeliverySettings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self.path = os.path.join(settings.folder, FILE_NAME)
        self.done: list[str] = []
        self.troubles: list[str] = []
        self.left_alone: list[str] = []

    def after_a_run(self) -> None:
        settings = self._settings
        if settings.slices_dir:  # people get the merged report, not each slice's
            data = saved.bytes_of(self.path)
            name = sources.slice_name(saved.parse(data, self.path))
            self._store.write(settings.slices_dir, {name: data}, PRIVATE)
            self._note_delivered(settings.slices_dir, name)
        elif settings.web_dir or settings.metrics_dir or settings.mail_to:
            self._deliver(saved.read(self.path))

    def from_saved(self, expected_hosts: Sequence[str]) -> Report:
        settings = self._settings
        folder.require_writable(settings.folder)
        if settings.slices_dir and not settings.sources:
            slices = sources.Slices(self._store, settings.slices_dir)
            merged = {**merge.merged(slices.reports, expected_hosts), "notes": slices.notes}
            report = self._deliver(folder.write_all(merged, settings.folder, settings.previous, settings.keep))
            if not self.troubles:  # else they stay for another try
                slices.remove()
            return report
        first, *others = map(saved.read, sources.paths_of(settings.sources, settings.folder))
        if others or settings.previous:
            report = merge.merged([first, *others]) if others else first
            return self._deliver(folder.write_all(report, settings.folder, settings.previous, settings.keep))
        return self._deliver(folder.write_again(first, settings.folder))

    def _deliver(self, report: Report) -> Report:
        settings = self._settings
        if settings.web_dir:
            with self._noting_trouble():
                report = self._publish(report, settings.web_dir)
        if settings.metrics_dir:
            with self._noting_trouble():
                self._export(report, settings.metrics_dir)
        overview = Overview(report)
        if settings.mail_to and (settings.mail_when == "always" or not overview.is_quiet):
            with self._noting_trouble():
                text, page = self._local_file(folder.MARKDOWN).decode(), self._local_file(folder.PAGE)
                mail.send(mail.message_of(overview, text, page, settings), settings)
                self.done.append(f"mail to {', '.join(settings.mail_to)}")
        return report

    def _publish(self, report: Report, directory: str) -> Report:
        """A controller that keeps no disk, such as AWX, has the last report only where it published it."""
        needs_last = scope.is_partial(report) or not report.get("trend")
        if needs_last and FILE_NAME in self._store.names(directory):
            path = os.path.join(directory, FILE_NAME)
            try:
                last = saved.parse(self._store.read(path), path)
            except saved.UnreadableReportError as error:
                compared = trend.not_compared(report, str(error))
            else:
                if self._would_lose_coverage(report, scope.Extent.of(last), path):
                    return report
                is_again = trend.is_same_run(report, last) and report["hosts"] == last["hosts"]
                compared = last if is_again else history.carried_on(trend.compared(report, last), last)
            if not report.get("trend"):
                folder.write_formats(report := compared, self._settings.folder)
        files = {name: self._local_file(name) for name in (folder.PAGE, folder.MARKDOWN, FILE_NAME)}
        self._store.write(directory, files, PUBLIC)
        self._note_delivered(directory, folder.PAGE)
        return report

    def _export(self, report: Report, directory: str) -> None:
        if scope.is_partial(report) and METRICS_NAME in self._store.names(directory):
            path = os.path.join(directory, METRICS_NAME)
            there = metrics.extent_of(self._store.read(path).decode(errors="replace"))
            if self._would_lose_coverage(report, there, path):
                return
        self._store.write(directory, {METRICS_NAME: self._local_file(folder.METRICS)}, PUBLIC)
        self._note_delivered(directory, METRICS_NAME)

    def _would_lose_coverage(self, report: Report, there: scope.Extent, path: str) -> bool:
        if is_less := scope.covers_less(report, there):
            self.left_alone.append(scope.left_alone(self._on_its_host(path)))
        return is_less

    def _local_file(self, name: str) -> bytes:
        return saved.bytes_of(os.path.join(self._settings.folder, name))

    def _note_delivered(self, directory: str, name: str) -> None:
        self.done.append(self._on_its_host(os.path.join(directory, name)))

    def _on_its_host(self, path: str) -> str:
        return f"{self._settings.host}:{path}" if self._settings.host else path

    @contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        try:
            yield
        except PoolkeeperError as error:
            self.troubles.append(str(error))
