"""The variables of the role condor_report."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ....module_utils._core import options, values
from ....module_utils._core.options import Option, Options
from ....module_utils._errors import BadOptionError
from ..._settings import REPORT, controller_path
from ..._variables import Lookup, Variables, variables_for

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


def _controller_paths(name: str, value: object) -> list[str]:
    return [controller_path(name, one) for one in values.words(name, value)]


_DELIVERY: Options = {
    "dir": REPORT["dir"],
    "host": Option({"type": "str"}, _word).described(
        "The Linux host that has the web, metrics and slices folders. Ansible reaches it like any other, also outside "
        "C(--limit). By default the controller has them. Missing folders are made, and each file is replaced whole."
    ),
    "web_dir": Option({"type": "path"}, values.absolute_path).described(
        "A folder that a web server shows. It gets C(report.html), C(report.md) and C(report.json), with mode 0644. A "
        "report that had no last one is compared with the one that it replaces there."
    ),
    "metrics_dir": Option({"type": "path"}, values.absolute_path).described(
        "The folder of a Prometheus textfile collector. It gets the metrics as C(poolkeeper.prom)."
    ),
    "slices_dir": Option({"type": "path"}, values.absolute_path).described(
        "Where the slices of a job meet. With it, C(audit) and C(remediate) leave their report there and deliver "
        "nothing else, and C(report) merges what it finds there, delivers that, and removes the parts. Use one for "
        "each workflow."
    ),
    "url": Option({"type": "str"}, _word).described(
        "The address of the published page, for the first line of the mail."
    ),
    "mail_to": Option({"type": "list"}, _addresses).described("Addresses to mail the report to."),
    "mail_from": Option({"type": "str"}, _address).described(
        "The sender. By default C(poolkeeper@) and the controller's host name. Set it in AWX, where that name is a "
        "container's."
    ),
    "mail_when": options.choice("always", "attention", default="always").described(
        "V(attention) mails only if a leak is left, a person is needed, something is unknown or a host was not checked."
    ),
    "mail_server": Option({"type": "str", "default": "localhost"}, _word).described(
        "The SMTP server, which the controller must reach."
    ),
    "mail_port": Option({"type": "int"}, _port).described("The server's port. By default 465 for V(tls), and else 25."),
    "mail_security": options.choice(*PORTS, default=None).described(
        "By default V(none) for a server on the controller itself, and else V(starttls). The server's certificate is "
        "always verified, and there is no fallback to plain text."
    ),
    "mail_ca_file": Option({"type": "path"}, controller_path).described(
        "The controller's file of the authorities to trust, in place of the system's."
    ),
    # Raw, since Ansible may print a number that it turns into text.
    "mail_user": Option({"type": "raw"}, _secret).described("The user to log in as. It needs O(mail_password)."),
    "mail_password": Option({"type": "raw"}, _secret).described(
        "The password of O(mail_user). It is only sent encrypted. Keep it in a vault or an AWX credential."
    ),
}
_FROM_SAVED: Options = {
    "sources": Option({"type": "list"}, _controller_paths).described(
        "Saved reports on the controller: files, their folders, or shell patterns. By default those in O(slices_dir) "
        "if it is set, and else the one in O(dir)."
    ),
    "keep": REPORT["keep"],
    "previous": REPORT["previous"].described(
        "The report to compare with. By default a merged report is compared with the C(report.json) that is already in "
        "O(dir), and a single one keeps the comparison that it has."
    ),
}
DELIVERY = variables_for(PREFIX, _DELIVERY)
VARIABLES = variables_for(PREFIX, {**_DELIVERY, **_FROM_SAVED})


class DeliverySettings:
    """Raises BadOptionError, with the variable's name, for the first value that is not acceptable."""

    def __init__(self, defined: Iterable[str], lookup: Lookup) -> None:
        read = Variables(defined, lookup).settings(VARIABLES)
        self.folder: str = read["dir"]
        self.keep: float = read["keep"]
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
