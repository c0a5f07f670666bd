import json

import pytest

from bot.sandbox import Cut, Error, Stall
from bot.telegram import client
from bot.telegram.outcomes import Verdict, judge


def send(telegram, **options):
    telegram.person(7, started=True)
    return client.submit("sendMessage", {"chat_id": 7, "text": "hi"}, **options).result()


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        (Error(429, retry_after=3), Verdict.FLOODED),
        (Error(401), Verdict.UNAUTHORIZED),
        (Error(404), Verdict.UNAUTHORIZED),
        (Error(400, "Logged out"), Verdict.UNAUTHORIZED),
        (Error(400, "Bad Request: SLOWMODE_WAIT_9"), Verdict.FLOODED),
        (Error(400), Verdict.REFUSED),
        (Error(403), Verdict.REFUSED),
        (Error(500), Verdict.UNKNOWN),
        (Error(502, html=True), Verdict.UNKNOWN),
        (Error(403, html=True), Verdict.UNKNOWN),
        (Cut(), Verdict.UNKNOWN),
        (Stall(2), Verdict.UNKNOWN),
    ],
)
def test_each_ending_has_its_verdict_and_nothing_is_retried(telegram, fault, verdict):
    assert send(telegram).ok  # So that the next call reuses a connection.
    telegram.fail("sendMessage", fault)
    outcome = send(telegram, timeout=1)
    assert outcome.verdict is verdict
    assert len(telegram.calls_to("sendMessage")) == 2
    assert telegram.token.partition(":")[2] not in outcome.error


def test_a_refused_connection_proves_that_nothing_was_sent(telegram):
    telegram.refuse_connections()
    assert send(telegram).verdict is Verdict.UNREACHABLE


def test_a_failed_tls_handshake_proves_that_nothing_was_sent(telegram, settings):
    settings.TELEGRAM_API_URL = telegram.url.replace("http:", "https:")
    assert send(telegram).verdict is Verdict.UNREACHABLE


def test_without_a_token_no_call_is_made(telegram, settings):
    settings.TELEGRAM_BOT_TOKEN = ""
    with pytest.raises(client.TelegramError, match="TELEGRAM_BOT_TOKEN is not set"):
        client.fetch("getMe")
    assert not telegram.calls


def test_a_slow_429_is_unknown_and_still_pauses():
    body = json.dumps({"ok": False, "description": "x", "parameters": {"retry_after": 8}}).encode()
    assert judge(429, body, 6.9).verdict is Verdict.FLOODED
    slow = judge(429, body, 7.0)
    assert (slow.verdict, slow.retry_after) == (Verdict.UNKNOWN, 8)


@pytest.mark.parametrize("body", [b"", b"null", b"[]", b'{"ok": true}', b"\xff", b'{"ok": false}'])
def test_an_unreadable_200_is_unknown(body):
    assert judge(200, body, 0.1).verdict is Verdict.UNKNOWN


def test_one_persons_invalid_bytes_do_not_spoil_a_batch_of_updates():
    outcome = judge(200, b'{"ok": true, "result": [{"data": "\xff"}, {"data": "a"}]}', 0.1)
    assert outcome.result == [{"data": "\ufffd"}, {"data": "a"}]
