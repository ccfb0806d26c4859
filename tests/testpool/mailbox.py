"""An SMTP server on loopback that keeps what it is sent."""

import asyncio
import email
import email.policy
import ssl
import subprocess
import threading
from contextlib import contextmanager

from aiosmtpd.smtp import SMTP, AuthResult

USER, PASSWORD = "reporter", "made up {{ here }}"


class Mailbox:
    def __init__(self):
        self.messages = []
        self.recipients = []
        self.port = None

    @property
    def variables(self):
        return {"condor_report_mail_server": "127.0.0.1", "condor_report_mail_port": str(self.port)}

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"


def certificate(folder):
    """A file with a key and its self-signed certificate for 127.0.0.1."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    names = ["-subj", "/CN=mailbox", "-addext", "subjectAltName=IP:127.0.0.1"]
    path = folder / "mailbox.pem"
    path.write_bytes(subprocess.run(["openssl", "req", "-x509", *key, *names], capture_output=True, check=True).stdout)
    return path


@contextmanager
def mailbox(security="none", pem=None):
    box, loop, context, options = Mailbox(), asyncio.new_event_loop(), None, {}
    if pem:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(pem)
    if security == "starttls":
        options = {"tls_context": context, "require_starttls": True, "auth_required": True, "authenticator": _log_in}

    def session():
        return SMTP(box, hostname="mailbox", loop=loop, **options)

    listening = loop.create_server(session, "127.0.0.1", 0, ssl=context if security == "tls" else None)
    server = loop.run_until_complete(listening)
    box.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield box
    finally:
        asyncio.run_coroutine_threadsafe(_close(server), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _close(server):
    server.close()
    sessions = asyncio.all_tasks() - {asyncio.current_task()}
    for session in sessions:
        session.cancel()
    await asyncio.gather(*sessions, return_exceptions=True)


def _log_in(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (USER.encode(), PASSWORD.encode()), handled=False)
