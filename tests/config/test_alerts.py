import runpy

import pytest

from bot.gates.models import Gate
from bot.models import Chore, Message
from bot.outbox import pacing
from bot.outbox.queue import enqueue_one
from config.monitoring.alerts import mail_new_warnings
from config.rehearsal.processes import LOOPBACK, refusing_port
from pools.lifecycle import create_pool

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def mail_is_set_up(settings, healthy):
    settings.MAIL_ALERTS = True
    settings.ALERT_EMAIL = "ops@example.com"
    settings.PUBLIC_URL = "https://dibs.example.com"


def test_a_warning_is_mailed_once_and_again_after_it_has_cleared(mailoutbox):
    pacing.pause_sending("admin:ann")
    mail_new_warnings()
    mail_new_warnings()
    (mail,) = mailoutbox
    assert (mail.to, mail.subject) == (
        ["ops@example.com"],
        "Dibs: All sending is paused, by admin:ann",
    )
    assert "https://dibs.example.com/admin/bot/message/?state__exact=queued" in mail.body

    enqueue_one(Message(chat_id=7, kind="reply", state="unknown"))
    pacing.resume_sending()
    mail_new_warnings()
    pacing.pause_sending("admin:ann")
    mail_new_warnings()
    assert ["paused" in mail.subject for mail in mailoutbox] == [True, False, True]


def test_a_mail_that_could_not_leave_is_sent_later(settings, mailoutbox):
    pacing.pause_sending("admin:ann")
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = LOOPBACK, refusing_port()
    with pytest.raises(ConnectionRefusedError):
        mail_new_warnings()
    Chore.objects.update(name="alerts", error="ConnectionRefusedError")

    settings.EMAIL_BACKEND = working
    mail_new_warnings()
    assert [mail.subject for mail in mailoutbox] == ["Dibs: All sending is paused, by admin:ann"]


def test_a_chats_title_stays_in_the_subject(mailoutbox):
    create_pool("club", "command", capacity=1, required_chat="@club_chat")
    Gate.objects.create(chat="@club_chat", title="R&D\nBcc: x@example.com", problem="Not an admin")
    mail_new_warnings()
    assert mailoutbox[0].message()["Subject"].endswith("R&D Bcc: x@example.com")
    assert "R&D" in mailoutbox[0].body


def test_nothing_is_mailed_until_mail_is_set_up(settings, mailoutbox):
    settings.MAIL_ALERTS = False
    pacing.pause_sending("admin:ann")
    mail_new_warnings()
    assert mailoutbox == []


@pytest.mark.parametrize(
    ("login", "sender"),
    [("bot%40example.org:pw@", "bot@example.org"), ("apikey:pw@", "ops@example.com")],
)
def test_the_sender_is_the_login_if_that_is_an_address(monkeypatch, settings, login, sender):
    monkeypatch.setenv("ALERT_EMAIL", "ops@example.com")
    monkeypatch.setenv("EMAIL_URL", f"smtp://{login}localhost")
    derived = runpy.run_path(settings.BASE_DIR / "config/settings.py")
    assert (derived["MAIL_ALERTS"], derived["DEFAULT_FROM_EMAIL"]) == (True, f"Dibs <{sender}>")
