"""Each error that the table calls handled is fed to Dibs, for as long as it keeps calling."""

import time
from contextlib import contextmanager
from datetime import timedelta
from io import StringIO
from unittest import mock

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from bot import registration
from bot.chat import menu
from bot.gates.settling import settle_kept_claims
from bot.inbox.polling import Poller
from bot.models import Message
from bot.posts.publishing import announce
from bot.telegram.client import TelegramError, download
from config.monitoring.live import scratch
from pools.lifecycle import create_pool
from pools.models import Claim, Holder
from pools.operating import release
from pools.posts.designs import change_design
from tests.bot.shop import warnings
from tests.support.driver import buttons
from tests.support.pictures import picture, stored
from tests.support.waiting import wait_until
from tests.telegram_errors.table import ALL, CHANNEL, HANDLED, PERSON

# A message may be tried again in each plainer form, but not without end.
MOST_CALLS = 8
CASES = []


def meets(*methods):
    def register(scenario):
        CASES.extend(
            pytest.param(
                scenario, method, error, id=f"{scenario.__name__}-{method}-{error.code}-{n}"
            )
            for method in methods
            for n, error in enumerate(e for r in HANDLED if method in r.methods for e in r.errors)
        )
        return scenario

    return register


class Scene:
    def __init__(self, dibs, clock, method, error):
        self.dibs, self.telegram, self.clock = dibs, dibs.telegram, clock
        self.method, self.error = method, error
        self.words = (error.description or "").removeprefix("Bad Request: ")
        self.proves_nothing = error.code >= 500
        self.will_pass = error.code in (401, 429) or error.description == "Logged out"
        self.person = self.telegram.person(PERSON)
        self.telegram.add_chat(CHANNEL, username="drops")
        registration.refresh_profile()
        dibs.say(self.person, "/start")

    def calls(self):
        return self.telegram.calls_to(self.method)

    def wait(self, **time):
        self.clock.shift(timedelta(**time))
        self.dibs.drain()

    @contextmanager
    def failing(self):
        before = len(self.calls())
        self.telegram.fail(self.method, self.error, times=100)
        yield
        assert 1 <= wait_until(lambda: len(self.calls()) - before) <= MOST_CALLS
        self.telegram.clear_faults()

    def queued(self, cause, *, matters=True):
        """What Telegram will take later goes once. What it refuses is on record, with its words."""
        known, before = warnings(), len(self.calls())
        with self.failing():
            cause()
            self.wait(seconds=6)
        if self.will_pass:
            self.wait(minutes=10)
            assert sum(call.accepted for call in self.calls()[before:]) == 1
        elif self.proves_nothing and self.method.startswith("send"):
            assert Message.objects.filter(state="unknown").count() == 1
            self.wait(minutes=1)
            assert len(self.calls()) == before + 1
        elif self.proves_nothing:
            self.wait(minutes=10)
            assert self.calls()[-1].accepted
        elif Message.objects.filter(state="sent").exclude(left_out="").exists():
            assert "sent_plainer" in str(warnings() - known)
        else:
            ended = Message.objects.filter(state__in=["failed", "cancelled"])
            assert ended.filter(error__contains=self.words).exists()
            # No operator can do anything about someone who has shut the bot out.
            is_their_choice = self.error.code == 403 and self.calls()[-1].params["chat_id"] > 0
            assert warnings() - known or is_their_choice or not matters

    def command_says_why(self, *arguments):
        with self.failing(), pytest.raises(CommandError) as stopped:
            call_command(*arguments, stdout=StringIO())
        assert self.words in str(stopped.value)

    def event_card(self):
        create_pool("meetup", "test", capacity=1, starts_at=timezone.now() + timedelta(days=3))
        return self.dibs.say(self.person, "/claim meetup")[0]

    def posted_pool(self, *, photo):
        pool = create_pool("keys", "test", capacity=1)
        change_design(pool, "test", photo_id=stored() if photo else None)
        announce(pool, CHANNEL, "test")
        return pool

    def poll(self):
        Poller(self.dibs.intake, mock.Mock(is_set=lambda: False)).step(0)


@meets("sendMessage")
def a_code(scene):
    create_pool("keys", "test", codes=["KEY-1"])
    scene.queued(lambda: scene.dibs.say(scene.person, "/claim keys"))
    if not (scene.will_pass or scene.proves_nothing):
        assert Claim.objects.get().collected_at is None
    assert "KEY-1" in str(scene.dibs.say(scene.person, "/mine"))


@meets("sendMessage", "sendPhoto")
def a_post(scene):
    scene.queued(lambda: scene.posted_pool(photo=scene.method == "sendPhoto"))


@meets("editMessageText", "editMessageCaption", "editMessageMedia")
def an_edit_of_a_post(scene):
    pool = scene.posted_pool(photo=scene.method != "editMessageText")
    scene.dibs.drain()
    change = {"photo_id": stored("blue")} if scene.method.endswith("Media") else {"text": "New"}
    # The post went with its group, so nothing is left to mend.
    is_gone = "chat was deleted" in scene.words
    scene.queued(lambda: change_design(pool, "test", **change), matters=not is_gone)


@meets("editMessageReplyMarkup")
def an_outdated_card(scene):
    scene.event_card()
    scene.queued(lambda: release(Claim.objects.get(), "test"), matters=False)


@meets("sendPhoto")
def a_pass(scene):
    scene.event_card()
    scene.queued(lambda: scene.dibs.say(scene.person, "/pass"), matters=False)


@meets("sendDocument")
def a_calendar_file(scene):
    card = scene.event_card()
    (data,) = [data for label, data in buttons(card).items() if "calendar" in label.lower()]
    scene.queued(lambda: scene.dibs.press(scene.person, data, card), matters=False)


@meets("sendInvoice")
def an_invoice(scene):
    create_pool("gig", "test", capacity=1, price_stars=5, hold_seconds=3600)
    scene.queued(lambda: scene.dibs.say(scene.person, "/claim gig"))


@meets("refundStarPayment")
def a_refund(scene):
    create_pool("gig", "test", capacity=1, price_stars=5)
    (invoice,) = scene.dibs.say(scene.person, "/claim gig")
    scene.dibs.post(scene.person.charge(invoice, deliver=False))
    scene.dibs.drain()
    scene.queued(lambda: release(Claim.objects.get(), "test"))


@meets("setMyCommands", "deleteMyCommands")
def the_menu_of_a_chat(scene):
    Holder.objects.update(language="de" if scene.method == "setMyCommands" else "")
    scene.queued(lambda: menu.update_chats([PERSON]), matters=False)
    assert scene.dibs.say(scene.person, "/help")


@meets("getChatMember", "getChat", "getUserChatBoosts")
def a_required_chat(scene):
    """An error never admits a stranger, and never keeps a member out for good."""
    rules = ["boost"] if scene.method == "getUserChatBoosts" else []
    create_pool("keys", "test", capacity=1, required_chat="@drops", entry_rules=rules)
    if rules:
        scene.person.join(CHANNEL, deliver=False)
    with scene.failing():
        scene.dibs.post(scene.person.say("/claim keys", deliver=False))
    assert not Claim.objects.exists()
    scene.person.join(CHANNEL, deliver=False)
    scene.person.set_premium()
    scene.person.boost(CHANNEL)
    scene.wait(minutes=10)
    # The wait after a 429 goes by a clock that tests do not move, and ends with the process.
    scene.dibs.intake = type(scene.dibs.intake)()
    settle_kept_claims()
    scene.dibs.say(scene.person, "/claim keys")
    assert Claim.objects.get().state == "granted"


@meets("answerCallbackQuery", "answerPreCheckoutQuery")
def an_answer(scene):
    """A lost answer changes nothing about the claim, and its holder can still ask."""
    create_pool("gig", "test", capacity=1, price_stars=5)
    if scene.method == "answerCallbackQuery":
        scene.person.press("claim:gig")
    else:
        scene.person.checkout(scene.dibs.say(scene.person, "/claim gig")[0])
    with scene.failing():
        scene.poll()
    assert Claim.objects.get().state == "held"
    scene.dibs.say(scene.person, "/mine")
    assert any("invoice" in message for message in scene.person.messages)


@meets("getUpdates")
def a_poll(scene):
    create_pool("keys", "test", capacity=1)
    scene.person.say("/claim keys")
    with scene.failing():
        scene.poll()
    scene.poll()
    assert Claim.objects.get().state == "granted"


@meets("deleteMessage")
def the_end_of_a_live_check(scene):
    announce(pool := scratch.make_pool(timedelta(minutes=5)), CHANNEL, "test")
    scene.dibs.drain()
    scratch.shut(pool)
    with scene.failing():
        (task,) = scratch.remove(pool)
    assert "by hand" in task and scene.words in task


@meets("getChat")
def an_announcement(scene):
    create_pool("keys", "test", capacity=1)
    scene.command_says_why("announce", "keys", "--chat=@drops")


@meets("getMe", "getWebhookInfo", "setWebhook", "getMyCommands")
def setting_the_webhook(scene):
    # Beside another bot, Dibs reads the menu before it adds to it.
    scene.settings.DIBS_FORWARD_URL = "http://127.0.0.1:1/other"
    scene.settings.PUBLIC_URL = "http://127.0.0.1:1"
    if scene.method == "getMyCommands" and scene.error.code == 429:
        # The menu waits its turn, and nothing else waits for it.
        with scene.failing():
            call_command("setwebhook", stdout=StringIO())
        assert scene.telegram.webhook_url
    else:
        scene.command_says_why("setwebhook")


@meets("getFile")
def fetching_a_photo(scene):
    """The admin shows the words of this error."""
    photo = scene.person.send_photo(picture(), deliver=False)["message"]["photo"][-1]
    with scene.failing(), pytest.raises(TelegramError) as failed:
        download(photo["file_id"])
    assert scene.words in str(failed.value) and scene.telegram.token not in str(failed.value)
    assert download(photo["file_id"]) == picture()


@meets("deleteWebhook")
def deleting_the_webhook(scene):
    scene.command_says_why("setwebhook", "--delete")


@meets("getStarTransactions")
def reconciling_payments(scene):
    scene.command_says_why("reconcilepayments")


def test_every_method_has_a_scenario():
    assert {case.values[1] for case in CASES} == ALL


@pytest.mark.long
@pytest.mark.parametrize(("scenario", "method", "error"), CASES)
def test_dibs_meets(dibs, audited, settings, time_machine, scenario, method, error):
    time_machine.move_to(time.time())
    scene = Scene(dibs, time_machine, method, error)
    scene.settings = settings
    scenario(scene)
