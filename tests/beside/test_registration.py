"""Registering leaves the other bot its menu and its kinds of update."""

import threading

import pytest
from django.core.management import call_command

from bot import registration
from bot.chat import menu, texts
from bot.inbox.polling import Poller
from bot.sandbox import Cut
from bot.telegram.client import TelegramError, fetch
from bot.telegram.updates import KINDS
from bot.words import rewording
from config.management.commands import poll
from config.rehearsal.processes import refusing_port
from pools.errors import Refused

DIBS = list(menu.MENU)
PRIVATE = {"type": "all_private_chats"}


@pytest.fixture(autouse=True)
def public(other, settings):
    settings.PUBLIC_URL = f"https://localhost:{refusing_port()}"


def set_theirs(*names, **where):
    commands = [{"command": name, "description": f"Their {name}"} for name in names]
    fetch("setMyCommands", commands=commands, **where)


def names(person):
    return [entry["command"] for entry in person.menu]


def speaker(telegram, language):
    return telegram.person(int(language, 36), language_code=language)


def test_its_commands_come_first_in_every_language(telegram):
    set_theirs("shop", "help")
    set_theirs("laden", language_code="de")
    set_theirs("boutique", language_code="fr")
    call_command("setwebhook")
    english, german, spanish, french = (speaker(telegram, c) for c in ("en", "de", "es", "fr"))
    assert names(english) == names(spanish) == ["shop", "help", *(n for n in DIBS if n != "help")]
    assert [e["description"] for e in spanish.menu[1:3]] == ["Their help", "Lo que hay"]
    assert (names(german), names(french)) == (["laden", *DIBS], ["boutique"])
    calls = len(telegram.calls_to("setMyCommands"))
    registration.register_menu()
    assert len(telegram.calls_to("setMyCommands")) == calls


def test_a_menu_that_it_sets_later_is_followed(other, telegram, ann):
    set_theirs("shop", "help")
    registration.register_menu()
    set_theirs("shop", "sale")
    registration.follow_other_bots_menu()
    assert names(ann) == names(speaker(telegram, "de")) == ["shop", "sale", *DIBS]
    assert not other.say(ann, "/help")


def test_its_menu_for_private_chats_gains_dibs_commands_too(telegram, ann):
    set_theirs("shop", scope=PRIVATE)
    registration.register_menu()
    assert [entry["command"] for entry in fetch("getMyCommands", scope=PRIVATE)] == ["shop", *DIBS]


def test_dibs_own_old_entries_never_pass_for_the_other_bots(other, telegram, settings, ann):
    settings.DIBS_FORWARD_URL = ""
    registration.register_menu()
    settings.DIBS_FORWARD_URL = other.url
    for words, fault in (("First", Cut()), ("Second", Cut(accepted=True)), ("Third", None)):
        rewording.reword(texts.MENU_HELP, "en", None, {"other": words}, "test")
        if fault:
            telegram.fail("setMyCommands", fault)
            with pytest.raises(TelegramError):
                registration.follow_menu()
    registration.follow_menu()
    assert (names(ann), ann.menu[DIBS.index("help")]["description"]) == (DIBS, "Third")
    assert not other.say(ann, "/help")


def test_a_full_menu_loses_none_of_its_commands(ann):
    set_theirs(*(theirs := [f"c{n}" for n in range(98)]))
    registration.register_menu()
    assert names(ann) == [*theirs, *DIBS[:2]]


def test_a_choice_of_language_leaves_the_chats_menu_alone(other, ann):
    other.say(ann, "/start")
    set_theirs("admin", scope={"type": "chat", "chat_id": ann.id})
    other.say(ann, "/language de")
    assert names(ann) == ["admin"]


def test_a_chats_menu_from_before_makes_way_once_and_returns(other, dibs, settings, ann):
    def register(forward_url):
        settings.DIBS_FORWARD_URL = forward_url
        registration.register_menu()
        dibs.drain()

    register("")
    dibs.say(ann, "/language de")
    german = ann.menu
    set_theirs("shop")
    register(other.url)
    assert names(ann) == ["shop", *DIBS]
    set_theirs("admin", scope={"type": "chat", "chat_id": ann.id})
    register(other.url)
    assert names(ann) == ["admin"]
    register("")
    assert ann.menu == german


@pytest.mark.parametrize("theirs", [[], ["message", "chat_member", "inline_query"]])
@pytest.mark.parametrize("way", ["webhook", "polling"])
def test_its_kinds_are_kept(other, monkeypatch, theirs, way):
    fetch("setWebhook", url=other.url, allowed_updates=theirs)
    if way == "webhook":
        registration.refuse_foreign_webhook(registration.webhook_url())
        registration.register_webhook()
    else:
        monkeypatch.setattr(Poller, "run", lambda poller: poller.step(0))
        poll.prepare_polling(take_over=False)
        poll.poll(threading.Event())
    info = fetch("getWebhookInfo")
    assert info["url"] == (registration.webhook_url() if way == "webhook" else "")
    assert set(info.get("allowed_updates", [])) == ({*theirs, *KINDS} if theirs else set())


def test_a_third_programs_webhook_is_not_taken_unasked():
    fetch("setWebhook", url=f"http://127.0.0.1:{refusing_port()}/")
    with pytest.raises(Refused, match="--take-over"):
        poll.prepare_polling(take_over=False)


def test_a_shared_menu_is_given_back_without_dibs_commands(telegram):
    set_theirs("shop")
    set_theirs("private", scope=PRIVATE)
    registration.register_menu()
    call_command("restoremenu")
    registration.follow_other_bots_menu()
    assert names(speaker(telegram, "de")) == names(speaker(telegram, "en")) == ["private"]
    assert [entry["command"] for entry in fetch("getMyCommands")] == ["shop"]
