"""Alerts through a real SMTP server that wants no login."""

import ssl
from contextlib import contextmanager
from smtplib import SMTPNotSupportedError
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from bot.outbox import pacing
from config.models import Alert
from config.monitoring.alerts import mail_new_warnings
from config.rehearsal.processes import LOOPBACK, free_port
from tests.config.conftest import healthy  # noqa: F401
from tests.hosts.certificates import certificate  # noqa: F401
from tests.hosts.rig import adopt


@pytest.fixture
def relay(healthy, settings, certificate):  # noqa: F811
    """Gives a list that gets, for each mail, whether it came encrypted."""
    pacing.pause_sending("admin:ann")

    @contextmanager
    def running(scheme, *, wants_tls, pretends=False, host=LOOPBACK, query=""):
        received, context = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)

        async def take(server, session, envelope):
            received.append(bool(session.ssl))
            return "250 OK"

        async def offer_tls(server, session, envelope, name, lines):
            session.host_name = name
            return [*lines[:-1], "250-STARTTLS", lines[-1]]

        tls = {"tls_context": context, "require_starttls": True} if wants_tls else {}
        handler = SimpleNamespace(handle_DATA=take)
        if pretends:
            handler.handle_EHLO = offer_tls
        server = Controller(handler, host, free_port(), ready_timeout=60, **tls)
        url = f"{scheme}://{host}:{server.port}{query}"
        adopt(settings, ["MAIL"], EMAIL_URL=url, ALERT_EMAIL="ops@example.com")
        server.start()
        try:
            yield received
        finally:
            server.stop()

    return running


@pytest.mark.parametrize("wants_tls", [True, False])
def test_a_relay_gets_the_alert_whether_or_not_it_wants_starttls(relay, wants_tls):
    with relay("smtp", wants_tls=wants_tls) as received:
        mail_new_warnings()
    assert received == [wants_tls]


def test_a_relay_that_offers_starttls_and_refuses_it_gets_the_alert(relay):
    with relay("smtp", wants_tls=False, pretends=True) as received:
        mail_new_warnings()
    assert received == [False]


def test_demanded_starttls_trusts_the_named_authority(relay, certificate, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with relay("smtp+starttls", wants_tls=True) as received:
        mail_new_warnings()
    assert received == [True]


@pytest.mark.parametrize(
    ("offers_tls", "error"), [(True, ssl.SSLCertVerificationError), (False, SMTPNotSupportedError)]
)
def test_demanded_starttls_sends_nothing_to_a_stranger_or_in_the_clear(relay, offers_tls, error):
    with relay("smtp+starttls", wants_tls=offers_tls) as received, pytest.raises(error):
        mail_new_warnings()
    assert received == []


def test_a_remote_relay_needs_a_good_certificate_unless_its_address_says_otherwise(relay):
    # Dibs takes only localhost, 127.0.0.1 and ::1 for this machine.
    remote = {"wants_tls": True, "host": "127.0.0.2"}
    with relay("smtp", **remote) as received, pytest.raises(ssl.SSLCertVerificationError):
        mail_new_warnings()
    assert received == []
    Alert.objects.all().delete()
    with relay("smtp", query="?ssl_cert_reqs=none", **remote) as received:
        mail_new_warnings()
    assert received == [True]
