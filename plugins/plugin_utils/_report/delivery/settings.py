"""The variables of the role condor_report."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ....module_utils._core import options, values
from ....module_utils._core.options import Option
from ....module_utils._errors import BadOptionError
from ..._settings import REPORT
from ..._variables import Lookup, Variables

PREFIX = "condor_report_"
PORTS = {"starttls": 25, "tls": 465, "none": 25}
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+(@[\w.-]+)?", re.ASCII)


def _word(name: str, value: object) -> str:
    if not isinstance(value, (str, int)) or not re.fullmatch(r"\S+", word := str(value).strip()):
        raise values.refuse(name, value, "one word, without spaces")
    return word


def _address(name: str, value: object) -> str:
    if not _ADDRESS.fullmatch(address := str(value).strip()):
        raise values.refuse(name, value, "plain mail addresses such as admin@example.org")
    return address


def _addresses(name: str, value: object) -> list[str]:
    return [_address(name, one) for word in values.words(name, value) for one in word.split(";") if one.strip()]


def _port(name: str, value: object) -> int:
    if not 0 < (port := values.count(name, value)) < 65536:
        raise values.refuse(name, value, "a port from 1 to 65535")
    return port


def _secret(name: str, value: object) -> str:
    if not str(value).isascii():
        raise BadOptionError(f"{name} accepts only ASCII characters")
    return str(value)


def _one_of(*allowed: str, default: str | None = None) -> Option:
    def read(name: str, value: object) -> str:
        if (word := str(value).strip().lower()) not in allowed:
            raise values.refuse(name, value, f"one of {', '.join(allowed)}")
        return word

    return Option({"default": default}, read)


__, _CONTROLLER_PATH = REPORT[f"{PREFIX}previous"]
VARIABLES: options.Options = {
    **{variable: option for variable, (__, option) in REPORT.items()},
    f"{PREFIX}sources": Option(
        {}, lambda name, value: [_CONTROLLER_PATH.read(name, one) for one in values.words(name, value)]
    ),
    f"{PREFIX}host": Option({}, _word),
    f"{PREFIX}web_dir": Option({}, values.absolute_path),
    f"{PREFIX}metrics_dir": Option({}, values.absolute_path),
    f"{PREFIX}slices_dir": Option({}, values.absolute_path),
    f"{PREFIX}url": Option({}, _word),
    f"{PREFIX}mail_to": Option({}, _addresses),
    f"{PREFIX}mail_from": Option({}, _address),
    f"{PREFIX}mail_when": _one_of("always", "attention", default="always"),
    f"{PREFIX}mail_server": Option({"default": "localhost"}, _word),
    f"{PREFIX}mail_port": Option({}, _port),
    f"{PREFIX}mail_security": _one_of(*PORTS),
    f"{PREFIX}mail_ca_file": _CONTROLLER_PATH,
    f"{PREFIX}mail_user": Option({}, _secret),
    f"{PREFIX}mail_password": Option({}, _secret),
}


class DeliverySettings:
    """Raises BadOptionError, with the variable's name, for the first value that is not acceptable."""

    def __init__(self, defined: Iterable[str], lookup: Lookup) -> None:
        variables = Variables(defined, lookup)
        read = {name.removeprefix(PREFIX): value for name, value in variables.read(VARIABLES).items()}
        self.folder: str = read["dir"]
        self.previous: str | None = read["previous"]
        self.sources: list[str] = read["sources"] or []
        self.host: str | None = read["host"]
        self.web_dir: str | None = read["web_dir"]
        self.metrics_dir: str | None = read["metrics_dir"]
        self.slices_dir: str | None = read["slices_dir"]
        self.url: str | None = read["url"]
        self.mail_to: list[str] = read["mail_to"] or []
        self.mail_from: str | None = read["mail_from"]
        self.mail_when: str = read["mail_when"]
        self.mail_server: str = read["mail_server"]
        self.mail_security: str = read["mail_security"] or ("none" if self.mail_server in LOOPBACK else "starttls")
        self.mail_port: int = read["mail_port"] or PORTS[self.mail_security]
        self.mail_ca_file: str | None = read["mail_ca_file"]
        self.mail_user: str | None = read["mail_user"]
        self.mail_password: str | None = read["mail_password"]
        if bool(self.mail_user) != bool(self.mail_password):
            raise BadOptionError(f"{PREFIX}mail_user and {PREFIX}mail_password go together; set both or neither")
        if self.mail_password and self.mail_security == "none":
            raise BadOptionError(f"A password is only sent encrypted: set {PREFIX}mail_security to starttls or tls")
