from datetime import timedelta

import pytest
from django.utils import timezone

from bot.models import Chore, Message
from bot.outbox import pacing
from bot.sandbox import Cut, Error
from bot.telegram.client import fetch
from config.monitoring.alerts import post_new_warnings
from config.rehearsal.processes import LOOPBACK, refusing_port
from tests.bot.shop import warnings
from tests.config.troubles import skip, work_for

OPERATORS = -5
PAUSED = "⚠️ All sending is paused, by admin:ann."


@pytest.fixture(autouse=True)
def both_channels(install, telegram, settings):
    telegram.add_chat(OPERATORS, "group")
    settings.ALERT_CHAT = str(OPERATORS)
    settings.MAIL_ALERTS, settings.ALERT_EMAIL = True, "ops@example.com"


def titles(telegram, chat=OPERATORS):
    texts = [message["text"] for message in telegram.messages(chat) if "text" in message]
    return [text.splitlines()[0] for text in texts]


def test_a_warning_is_told_once_in_each_channel_past_a_paused_queue(
    telegram, settings, time_machine, mailoutbox
):
    pacing.pause_sending("admin:ann")
    work_for(time_machine, 9)
    assert (titles(telegram), len(mailoutbox)) == ([PAUSED], 1)
    link = f"{settings.PUBLIC_URL}/admin/bot/message/?state__exact=queued"
    assert telegram.messages(OPERATORS)[0]["text"].endswith(link)
    assert not Message.objects.exists()


def test_a_deleted_webhook_is_told_within_20_seconds_in_plain_words(
    telegram, time_machine, mailoutbox
):
    fetch("deleteWebhook")
    work_for(time_machine, 18)
    (message,), (mail,) = telegram.messages(OPERATORS), mailoutbox
    for text in (message["text"], mail.body):
        assert "Run dibs setwebhook, or start dibs poll." in text


def test_a_name_stays_text(telegram):
    pacing.pause_sending("admin:<b>a&n_n*")
    post_new_warnings()
    assert titles(telegram) == ["⚠️ All sending is paused, by admin:<b>a&n_n*."]


def test_the_chat_hears_that_mail_fails(telegram, settings, time_machine, mailoutbox):
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = LOOPBACK, refusing_port()
    pacing.pause_sending("admin:ann")
    work_for(time_machine, 15)
    assert titles(telegram) == [PAUSED, "⚠️ The background job “alerts” fails."]
    settings.EMAIL_BACKEND = working
    skip(time_machine, 30)
    work_for(time_machine, 3)
    assert (len(titles(telegram)), len(mailoutbox), warnings()) == (2, 1, {"sending_paused"})


def test_mail_tells_that_the_chat_fails_which_is_tried_ever_less(
    telegram, time_machine, mailoutbox
):
    telegram.fail("sendMessage", Error(403, "Forbidden: bot was kicked"), times=3)
    pacing.pause_sending("admin:ann")
    work_for(time_machine, 24)
    assert ["chat alerts" in mail.subject for mail in mailoutbox] == [False, True]
    assert len(telegram.calls_to("sendMessage")) == 3
    assert "bot was kicked" in Chore.objects.get(pk="chat alerts").error
    skip(time_machine, 30)
    work_for(time_machine, 3)
    assert (titles(telegram), warnings()) == ([PAUSED], {"sending_paused"})


def test_a_429_is_waited_out(telegram, time_machine):
    telegram.fail("sendMessage", Error(429, retry_after=10))
    pacing.pause_sending("admin:ann")
    work_for(time_machine, 12)
    assert titles(telegram) == []
    work_for(time_machine, 3)
    assert titles(telegram) == [PAUSED]


def test_an_alert_that_may_have_arrived_is_not_repeated(telegram, time_machine):
    telegram.fail("sendMessage", Cut(accepted=True))
    pacing.pause_sending("admin:ann")
    work_for(time_machine, 15)
    assert titles(telegram) == [PAUSED]


def test_alerts_follow_a_group_that_becomes_a_supergroup(telegram):
    telegram.migrate_chat(OPERATORS, -1009, deliver=False)
    pacing.pause_sending("admin:ann")
    post_new_warnings()
    assert titles(telegram, -1009) == [PAUSED]


def test_a_warning_that_comes_and_goes_is_told_twice_then_every_ten_minutes(telegram, time_machine):
    for _ in range(5):
        pacing.resume_sending()
        post_new_warnings()
        pacing.pause_sending("admin:ann")
        post_new_warnings()
    assert titles(telegram) == [PAUSED] * 2
    skip(time_machine, 601)
    post_new_warnings()
    assert titles(telegram) == [PAUSED] * 3


def test_a_stopped_worker_is_told_once_it_has_had_time_to_start(telegram, time_machine):
    told = []
    for seconds in (61, 14, 2, 600):
        time_machine.move_to(timezone.now() + timedelta(seconds=seconds), tick=False)
        post_new_warnings()
        told.append(titles(telegram))
    assert told == [[], [], *[["⚠️ No worker is running."]] * 2]
