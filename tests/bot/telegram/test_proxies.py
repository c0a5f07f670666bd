import logging
import os
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from bot.models import Attempt, Message, Pace
from bot.outbox.queue import enqueue_one
from bot.telegram import client, transport
from bot.telegram.outcomes import Verdict
from config.environment import read_environment
from config.logs import RedactingFormatter
from config.monitoring.doctor import examine
from config.rehearsal.processes import LOOPBACK, refusing_port
from tests.bot.telegram.proxy import PASSWORD, Proxy


@pytest.fixture(params=["http", "socks5"])
def proxy(request, telegram, settings):
    telegram.person(7, started=True)
    with Proxy(request.param, urlsplit(telegram.url).port) as proxy:
        settings.TELEGRAM_PROXY_URL = proxy.url
        yield proxy


def send(**options):
    return client.submit("sendMessage", {"chat_id": 7, "text": "hi"}, **options).result()


def queue():
    return enqueue_one(Message(chat_id=7, kind=Message.Kind.REPLY, params={"text": "hi"}))


def test_calls_share_one_tunnel_also_to_loopback(telegram, proxy):
    assert send().ok and send().ok
    assert proxy.asked_for == [urlsplit(telegram.url).netloc]


def test_the_proxy_looks_the_name_up_and_may_want_no_login(proxy, settings):
    proxy.needs_login = False
    settings.TELEGRAM_PROXY_URL = f"{proxy.scheme}://{proxy.address}"
    settings.TELEGRAM_API_URL = f"http://localhost:{(port := refusing_port())}"
    assert send().ok
    assert proxy.asked_for == [f"localhost:{port}"]


@pytest.mark.parametrize("fault", ["login", "target", "reset", "silence", "babble", "down"])
def test_without_a_tunnel_a_message_is_not_sent_and_goes_once_later(
    dibs, proxy, fault, settings, monkeypatch, time_machine, caplog
):
    proxy.fault = fault
    if fault == "down":
        settings.TELEGRAM_PROXY_URL = proxy.url.replace(
            proxy.address, f"{LOOPBACK}:{refusing_port()}"
        )
    message = queue()
    with monkeypatch.context() as patch:
        patch.setattr(transport, "CONNECT_TIMEOUT", 0.1 if fault == "silence" else 5)
        dibs.send_once()
    attempt = Attempt.objects.get()
    assert (attempt.result, dibs.telegram.calls) == ("not_sent", [])
    assert attempt.error.startswith(f"Through the proxy {proxy.scheme}://{LOOPBACK}:")
    rows = [list(model.objects.values()) for model in (Attempt, Message, Pace)]
    assert "hush" not in f"{rows}{caplog.text}" and attempt.error.isprintable()

    proxy.fault, settings.TELEGRAM_PROXY_URL = None, proxy.url
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    dibs.drain()
    message.refresh_from_db()
    assert (message.state, len(dibs.telegram.calls_to("sendMessage"))) == ("sent", 1)


def test_a_cut_after_the_request_left_is_unknown_and_never_repeated(dibs, proxy):
    proxy.fault = "cut"
    message = queue()
    dibs.send_once()
    proxy.fault = None
    dibs.drain()
    message.refresh_from_db()
    assert (message.state, len(dibs.telegram.calls_to("sendMessage"))) == ("unknown", 1)


def test_a_failed_tls_handshake_in_the_tunnel_is_not_sent(telegram, proxy, settings):
    settings.TELEGRAM_API_URL = telegram.url.replace("http:", "https:")
    assert send().verdict is Verdict.UNREACHABLE
    assert len(proxy.asked_for) == 1


def test_the_log_hides_the_password(proxy):
    record = logging.makeLogRecord({"msg": f"{proxy.url} {PASSWORD}"})
    hidden = f"{proxy.scheme}://dibs:[hidden]@{proxy.address} [hidden]"
    assert RedactingFormatter().format(record) == hidden


def test_the_doctor_names_the_proxy_and_its_cure(proxy):
    proxy.fault = "login"
    failure, token = examine(["token"])
    assert (failure.check, failure.verdict, token.verdict) == ("proxy", "FAIL", "skip")
    assert "TELEGRAM_PROXY_URL" in failure.text and "hush" not in failure.text
    proxy.fault = None
    passed, token = examine(["token"])
    assert passed.text == f"Telegram answers through {proxy.scheme}://{proxy.address}."
    assert token.verdict == "ok"


@pytest.fixture
def chosen(monkeypatch):
    """The proxy under these variables. Nothing is called."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def chosen(**variables):
        for name, value in {"TELEGRAM_API_URL": "https://api.test", **variables}.items():
            monkeypatch.setenv(name, value)
        return read_environment().telegram_proxy()

    return chosen


USUAL = {
    "HTTPS_PROXY": "http://s.test:1",
    "http_proxy": "p.test:2",
    "ALL_PROXY": "socks5h://a.test",
}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ""),
        (USUAL, "http://s.test:1"),
        (USUAL | {"TELEGRAM_API_URL": "http://api.test"}, "http://p.test:2"),
        (USUAL | {"HTTPS_PROXY": ""}, "socks5://a.test:1080"),
        (USUAL | {"NO_PROXY": "other.test,.api.test"}, ""),
        (USUAL | {"TELEGRAM_PROXY_URL": "none"}, ""),
        (USUAL | {"TELEGRAM_API_URL": "http://127.0.0.2:81"}, ""),
        (USUAL | {"TELEGRAM_API_URL": "http://localhost:81"}, ""),
        (USUAL | {"TELEGRAM_API_URL": "https://[::1]:81"}, ""),
        ({"ALL_PROXY": "socks://a.test", "TELEGRAM_BOT_TOKEN": ""}, ""),
        ({"TELEGRAM_PROXY_URL": "HTTP://me@[::1]/"}, "http://me:@[::1]:80"),
        (
            {"TELEGRAM_PROXY_URL": "socks5://x.test:9", "TELEGRAM_API_URL": "http://127.0.0.1:81"}
            | {"NO_PROXY": "*"},
            "socks5://x.test:9",
        ),
    ],
)
def test_which_proxy_is_used(chosen, variables, expected):
    assert chosen(**variables) == expected


@pytest.mark.parametrize(
    ("name", "url", "cause"),
    [
        ("TELEGRAM_PROXY_URL", "ftp://me:hush@x.test", "start with http:// or socks5://"),
        ("TELEGRAM_PROXY_URL", "http://me:hush/1@x.test", "percent-encoded"),
        ("TELEGRAM_PROXY_URL", "http://me:hush@x.test:70000", "must look like"),
        ("TELEGRAM_PROXY_URL", "x.test:3128", "must look like"),
        ("TELEGRAM_PROXY_URL", "https://t.me/proxy?server=x.test&secret=hush", "must look like"),
        ("HTTPS_PROXY", "socks4://me:hush@x.test", "set TELEGRAM_PROXY_URL"),
    ],
)
def test_a_bad_proxy_is_named_and_never_quoted(chosen, name, url, cause):
    with pytest.raises(ImproperlyConfigured, match=f"^{name}: .*{cause}") as refusal:
        chosen(**{name: url})
    assert "hush" not in str(refusal.value)
