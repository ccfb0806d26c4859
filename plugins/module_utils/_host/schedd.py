"""Questions to one schedd, by its address, whose answers are known to be whole and its own."""

from __future__ import annotations

import mmap
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from .._errors import NoAnswerError
from . import classads
from .classads import Ad
from .commands import unnamed_file
from .installation import Daemon, Installation
from .releases import release_in, too_old

SCHEDULER_UNIVERSE = 7
FAILED = 8
MOST_OF_THE_HISTORY = 20_000  # ads
BUCKETS = 10000  # a spool's hash directories are ids modulo this
END_OF_ROW = "1234567890"  # a last column that shows a cut or truncated row
_TOTAL = re.compile(r"Total for (query|all users): (\d+) jobs?;")
_SOME_LINES = re.compile(r"(?:.+\n*){1,2000}")
_COUNTER = b"\n103 0.0 NextClusterNum "

Table = dict[str, list[Any]]  # the values of each attribute, in the order of the jobs


@dataclass(frozen=True)
class Identity:
    name: str
    machine: str
    birthdate: int  # of the queue, on the schedd's clock
    now: int
    job_count: int = 0  # as of its last count
    release: tuple[int, ...] = ()  # such as (25, 10)


class Schedd:
    def __init__(self, condor: Installation, address: str) -> None:
        self._condor = condor
        self.address = address

    def identity(self) -> Identity:
        """Asked of the schedd itself: its ad in the collector may predate a new queue."""
        attributes = ["Name", "Machine", "JobQueueBirthdate", "MyCurrentTime", "TotalJobAds", "CondorVersion"]
        ads = self._condor.status(attributes, "-schedd", "-direct", self.address)
        birthdate = classads.number(ads[0], "JobQueueBirthdate") if len(ads) == 1 else None
        if not birthdate:
            raise NoAnswerError(f"the schedd at {self.address} does not say when its queue was created")
        (ad,) = ads
        now, job_count = (classads.number(ad, name) or 0 for name in ("MyCurrentTime", "TotalJobAds"))
        if why := too_old(classads.text(ad, "CondorVersion")):
            raise NoAnswerError(why)
        release = release_in(classads.text(ad, "CondorVersion"))[:2]
        return Identity(classads.text(ad, "Name"), classads.text(ad, "Machine"), birthdate, now, job_count, release)

    def jobs(self, attributes: Sequence[str], constraint: str | None = None) -> list[Ad]:
        """Everyone's jobs, in every state."""
        return list(self.each_job(attributes, constraint))

    def each_job(self, attributes: Sequence[str], constraint: str | None = None) -> Iterator[Ad]:
        """The same without holding them all. Only at its end is the reply known to be whole."""
        return (dict(zip(table, row)) for table in self.tables(attributes, constraint) for row in zip(*table.values()))

    def tables(self, attributes: Sequence[str], constraint: str | None = None) -> Iterator[Table]:
        """The same by column, some thousand jobs at a time, which costs a fraction."""
        columns = self.columns_for(attributes)
        output = self._list(columns, *(["-constraint", constraint] if constraint else []))
        totals: dict[str, int] = {}
        statuses: Counter[object] = Counter()
        for table in _tables_in(output, columns, totals):
            if set(map(type, table["ProcId"])) != {int}:
                raise NoAnswerError("the reply has a job without an id")
            pairs = zip(table["JobStatus"], table["JobUniverse"])
            statuses.update([status for status, universe in pairs if universe != SCHEDULER_UNIVERSE])
            yield table
        # The totals leave out the scheduler universe, blocked and preparing jobs, and until 25.13 failed ones.
        counted = sum(statuses[status] for status in range(1, FAILED))
        for total in ["query"] if constraint else ["query", "all users"]:
            if totals.get(total) not in (counted, counted + statuses[FAILED]):
                raise NoAnswerError(f"the reply has {counted} jobs, but its total for {total} is {totals.get(total)}")

    @staticmethod
    def columns_for(attributes: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(["ClusterId", "ProcId", "JobUniverse", *attributes, "JobStatus"]))

    def history(self, attributes: Sequence[str], constraint: str, most: int) -> list[Ad]:
        """The latest of the jobs that have left the queue. Only a hint: it is read no further back than this."""
        limits = ("-limit", str(most), "-scanlimit", str(MOST_OF_THE_HISTORY))
        listing = ("-constraint", constraint, "-json", "-attributes", ",".join(attributes))
        return classads.parse_json(self._condor.run("condor_history", "-name", self.address, *limits, *listing))

    def factories(self) -> set[int]:
        """Clusters that make their jobs late. One may have no job at all just now."""
        rows, __ = parse_listing(self._list(["ClusterId"], "-factory"), ["ClusterId"])
        return {row["ClusterId"] for row in rows}

    def _list(self, columns: Sequence[str], *arguments: str) -> str:
        # Only a print format gives rows and totals from one reply. WIDTH 0 neither pads nor truncates.
        fields = "".join(f'{column} WIDTH 0 PRINTF "%V"\n' for column in [*columns, END_OF_ROW])
        layout = f'SELECT NOHEADER NOTITLE FIELDPREFIX "\\t"\n{fields}SUMMARY STANDARD\n'
        with unnamed_file(f"{self.address}\n") as address_file, unnamed_file(layout) as layout_file:
            # condor_q takes no address. Each of these could send it to another schedd, with exit status 0.
            knobs = {
                "SCHEDD_ADDRESS_FILE": address_file,
                "SCHEDD_SUPER_ADDRESS_FILE": address_file,
                "SCHEDD_DAEMON_AD_FILE": "",
                "SCHEDD_HOST": "",
                "SCHEDD_NAME": "by-address@only",
            }
            environment = {f"_CONDOR_{scope}{knob}": value for knob, value in knobs.items() for scope in ("", "TOOL.")}
            return self._condor.run("condor_q", "-allusers", *arguments, "-pr", layout_file, environment=environment)


@singledispatch
def schedd_at(condor: Installation, address: str) -> Schedd:
    """The controller, which has no condor_q, registers a way of its own."""
    return Schedd(condor, address)


def parse_listing(output: str, columns: Sequence[str]) -> tuple[list[Ad], dict[str, int]]:
    """The rows and the totals that `Schedd._list` asked for."""
    totals: dict[str, int] = {}
    tables = _tables_in(output, columns, totals)
    return [dict(zip(columns, row)) for table in tables for row in zip(*table.values())], totals


def _tables_in(output: str, columns: Sequence[str], totals: dict[str, int]) -> Iterator[Table]:
    for some_lines in _SOME_LINES.finditer(output):
        rows = []
        for line in some_lines[0].split("\n"):
            fields = line.rstrip().split("\t")
            if fields[-1] == END_OF_ROW and len(fields) == len(columns) + 1:
                rows.append(fields)
            elif total := _TOTAL.match(line):
                totals[total[1]] = int(total[2])
            elif line.strip():
                raise NoAnswerError(f"the reply has a line that is not a whole row: {line[:80]}")
        if rows:
            table = {name: list(map(classads.literal, column)) for name, column in zip(columns, zip(*rows))}
            if set(map(type, table["ClusterId"])) != {int}:
                raise NoAnswerError("the reply has a line that is not a whole row: it has no cluster id")
            yield table
    if "query" not in totals:
        raise NoAnswerError("the reply ends before its totals")


def address_of(daemon: Daemon) -> str:
    """The address in the ad that a running schedd keeps on disk."""
    ad_file = daemon.config.text("SCHEDD_DAEMON_AD_FILE")
    try:
        with open(ad_file, errors="replace") as file:
            found = re.search(r'^MyAddress = "(<[^"]+>)"', file.read(), re.MULTILINE)
    except FileNotFoundError:
        raise NoAnswerError(f"the schedd is not running: there is no {ad_file}") from None
    # On a full disk the schedd replaces its ad with an empty file. Only the main schedd has an address file too.
    if not found and daemon.name == "SCHEDD":
        with suppress(FileNotFoundError), open(daemon.config.text("SCHEDD_ADDRESS_FILE"), errors="replace") as file:
            found = re.match(r"(<.+>)$", file.readline())
    if not found:
        raise NoAnswerError(f"{ad_file} has no address; if its disk is full, free a few kilobytes there")
    return found[1]


def is_highly_available(condor: Installation, daemon: Daemon) -> bool:
    return daemon.name in map(str.upper, condor.config_of("MASTER").words("MASTER_HA_LIST"))


def host_elsewhere(condor: Installation, daemon: Daemon) -> str:
    """With high availability: the other host that runs this schedd and answers for it, if any. Its leaks are there."""
    with suppress(NoAnswerError, OSError):
        if is_highly_available(condor, daemon):
            machine = Schedd(condor, address_of(daemon)).identity().machine.lower()
            return "" if machine == daemon.config.text("FULL_HOSTNAME").lower() else machine
    return ""


def next_cluster(queue_log: str) -> int:
    """The cluster id that the schedd issues next. Only its queue log has it."""
    with open(queue_log, "rb") as file:
        if os.fstat(file.fileno()).st_size:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
                start = log.rfind(_COUNTER, 0, log.rfind(b"\n"))  # the last line may be half written
                if start >= 0 and (digits := re.match(rb"(\d+)\r?\n", log[start + len(_COUNTER) : start + 64])):
                    return int(digits[1])
    raise NoAnswerError(f"{queue_log} does not say which cluster id comes next")
