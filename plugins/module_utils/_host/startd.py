"""A startd, reached by its address so that no collector stands between."""

from __future__ import annotations

from .._errors import NoAnswerError
from .classads import Ad
from .installation import Daemon, Installation

CLAIM_ATTRIBUTES = (
    *("Name", "MyAddress", "MyCurrentTime", "State", "Cpus", "Memory", "GlobalJobId", "JobId", "JobStart", "JobPid"),
    *("RemoteScheddName", "ClientMachine", "PublicClaimId", "RemoteUser", "AccountingGroup"),
    *("IsDataSlot", "HasCommonFilesTransfer", "GPUs"),
)
SLOT_ATTRIBUTES = (*CLAIM_ATTRIBUTES, "Activity", "EnteredCurrentActivity", "StarterPid")


class Startd:
    def __init__(self, condor: Installation, address: str) -> None:
        self._condor = condor
        self.address = address

    @classmethod
    def of(cls, condor: Installation, daemon: Daemon) -> Startd:
        path = daemon.config.text("STARTD_ADDRESS_FILE")
        try:
            with open(path, errors="replace") as file:
                address = file.readline().strip()
        except OSError as error:
            raise NoAnswerError(f"the startd is not running: {path}: {error.strerror}") from error
        if not address.startswith("<"):
            raise NoAnswerError(f"{path} has no address")
        return cls(condor, address)

    def slots(self) -> list[Ad]:
        ads = self._condor.status(SLOT_ATTRIBUTES, "-direct", self.address)
        if not ads:
            raise NoAnswerError(f"the startd at {self.address} lists no slot at all")
        return ads

    def pid(self) -> int:
        value = self._condor.live_value(self.address, "PID")
        if not value.isdigit():
            raise NoAnswerError(f"the startd at {self.address} does not tell its pid")
        return int(value)

    def vacate(self, slot: str) -> None:
        """Ends the claim on one slot. The startd stands in for the collector; `-addr` would evict the whole node."""
        if "@" not in slot:
            raise NoAnswerError(f"condor_vacate would take the name {slot} for the whole node")
        self._condor.run("condor_vacate", "-fast", "-pool", self.address, "-name", slot)
