"""The report as a mail from the controller: the Markdown as its text, and the page attached."""

from __future__ import annotations

import smtplib
import socket
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from ....module_utils._core.text import printable, size
from ....module_utils._errors import PoolkeeperError
from ..folder import PAGE
from ..overview import Overview
from .settings import DeliverySettings

LARGEST_PAGE = 7 * 2**20  # encoded, it stays under the 10 MB that most servers take
TIMEOUT_SECONDS = 60


def message_of(overview: Overview, markdown: str, page: bytes, settings: DeliverySettings) -> EmailMessage:
    sender = settings.mail_from or f"poolkeeper@{socket.gethostname()}"
    waiting = [f"{count:,} {words}" for words, count in overview.doubts.items()]
    if overview.needs:
        waiting.insert(0, f"{sum(overview.needs.values()):,} for a person")
    heading = f"{overview.title}, {overview.pool}" if overview.pool else overview.title
    message = EmailMessage()
    message["Subject"] = printable("; ".join([f"[{heading}] {overview.headline}", *waiting]))
    message["From"] = sender
    message["To"] = ", ".join(settings.mail_to)
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.partition("@")[2] or "localhost")
    message["Auto-Submitted"] = "auto-generated"  # so that no absence notice answers it
    preface = [f"The whole report: {settings.url}"] if settings.url else []
    if len(page) > LARGEST_PAGE:
        preface.append(f"{PAGE} is not attached: at {size(len(page))} it is too large for a mail.")
    message.set_content("\n\n".join([*preface, markdown]), cte="quoted-printable")
    if len(page) <= LARGEST_PAGE:
        message.add_attachment(page, maintype="text", subtype="html", filename=PAGE, params={"charset": "utf-8"})
    return message


def send(message: EmailMessage, settings: DeliverySettings) -> None:
    server = f"{settings.mail_server} port {settings.mail_port}"
    try:
        with _connection(settings) as smtp:
            if settings.mail_security == "starttls":
                smtp.starttls(context=_trust(settings))  # fails, and does not fall back, if it is not offered
            if settings.mail_user and settings.mail_password:
                smtp.login(settings.mail_user, settings.mail_password)
            refused = smtp.send_message(message)
    except (OSError, UnicodeError) as error:  # smtplib's and ssl's errors are of the first
        raise PoolkeeperError(printable(f"The mail was not sent through {server}: {error}")) from error
    if refused:
        raise PoolkeeperError(printable(f"{server} took the mail, but not for {refused}."))


def _connection(settings: DeliverySettings) -> smtplib.SMTP:
    where = (settings.mail_server, settings.mail_port)
    if settings.mail_security == "tls":
        return smtplib.SMTP_SSL(*where, timeout=TIMEOUT_SECONDS, context=_trust(settings))
    return smtplib.SMTP(*where, timeout=TIMEOUT_SECONDS)


def _trust(settings: DeliverySettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.mail_ca_file)
    except OSError as error:
        raise PoolkeeperError(f"The mail was not sent: {settings.mail_ca_file} cannot be used ({error}).") from error
