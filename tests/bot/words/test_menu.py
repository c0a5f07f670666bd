"""The command menu follows a person's choice and the operator's words."""

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from bot import registration
from bot.chat import texts
from bot.models import Message
from bot.sandbox import Cut, Error
from bot.telegram.client import TelegramError, fetch
from bot.words import rewording
from config.management.commands.poll import prepare_polling
from pools import operating
from pools.locks import lock_holder
from pools.models import Holder
from pools.speaking import choose_language

ENGLISH, GERMAN, SPANISH = "What is on", "Was es gibt", "Lo que hay"


@pytest.fixture
def mia(dibs, shop):
    registration.register_menu()
    return dibs.telegram.person(1, language_code="en")


def first(person):
    return person.menu[0]["description"]


def test_it_follows_a_choice_until_that_is_taken_back_or_erased(dibs, mia):
    dibs.say(mia, "/language de")
    assert (first(mia), first(dibs.telegram.person(2, language_code="en"))) == (GERMAN, ENGLISH)
    dibs.say(mia, "/language auto")
    mia.language_code = "es"
    assert first(mia) == SPANISH
    dibs.say(mia, "/language de")
    operating.erase(Holder.objects.get(), "test")
    dibs.drain()
    assert first(mia) == SPANISH


def test_a_choice_made_before_the_first_start_gets_its_menu_then(dibs, mia):
    with transaction.atomic():
        choose_language(lock_holder("tg:1"), "de")
    assert not Message.objects.exists()
    assert dibs.say(mia, "/start")[0]["text"].startswith("Hallo")
    assert first(mia) == GERMAN


def test_a_call_that_is_made_again_sets_no_older_choice(dibs, mia, time_machine):
    dibs.say(mia, "/start")
    dibs.telegram.fail("setMyCommands", Cut())
    dibs.say(mia, "/language de")
    dibs.say(mia, "/language es")
    assert Message.objects.get(state="queued").kind == "menu"
    time_machine.shift(3)
    dibs.drain()
    assert first(mia) == SPANISH
    assert set(Message.objects.values_list("state", flat=True)) == {"sent"}


def test_a_refused_menu_needs_no_operator(dibs, mia):
    dibs.telegram.fail("setMyCommands", Error(400))
    assert "Deutsch" in dibs.say(mia, "/language de")[0]["text"]
    assert Message.objects.get(kind="menu").state == "cancelled"


def test_the_command_written_last_decides(dibs, mia):
    earlier, later = (mia.say(f"/language {code}", deliver=False) for code in ("de", "es"))
    dibs.post(later)
    dibs.post(earlier)
    dibs.drain()
    assert (Holder.objects.get().language, first(mia), len(mia.messages)) == ("es", SPANISH, 1)


def test_new_words_reach_the_apps_and_those_who_chose_them(dibs, mia, time_machine):
    dibs.say(mia, "/language de")
    german = dibs.telegram.person(2, language_code="de")
    before = len(dibs.telegram.calls_to("setMyCommands"))
    registration.follow_menu()
    rewording.reword(texts.MENU_POOLS, "de", None, {"other": "Aktionen"}, "test")
    for _ in range(2):
        registration.follow_menu()
        time_machine.shift(3)
        dibs.drain()
    assert (first(mia), first(german)) == ("Aktionen", "Aktionen")
    assert len(dibs.telegram.calls_to("setMyCommands")) == before + 2


def test_a_reset_undoes_words_that_may_have_been_registered(dibs, mia):
    mia.language_code = "de"
    rewording.reword(texts.MENU_POOLS, "de", None, {"other": "Aktionen"}, "test")
    dibs.telegram.fail("setMyCommands", Cut(accepted=True))
    with pytest.raises(TelegramError):
        registration.follow_menu()
    assert first(mia) == "Aktionen"
    rewording.reset(texts.MENU_POOLS, "de", None)
    registration.follow_menu()
    assert first(mia) == GERMAN


@pytest.mark.parametrize(("url", "menu"), [("https://dibs.example", True), ("", False)])
def test_an_upgrade_registers_it_only_for_dibs_own_webhook(dibs, settings, url, menu):
    settings.PUBLIC_URL = url
    registration._store(webhook={"url": "https://dibs.example/telegram/webhook/"})
    registration.follow_menu()
    assert bool(dibs.telegram.commands) == menu


def test_a_start_sets_no_menu_that_is_unchanged(dibs, mia):
    before = len(dibs.telegram.calls_to("setMyCommands"))
    registration.register_menu()
    assert len(dibs.telegram.calls_to("setMyCommands")) == before


def test_a_start_goes_on_despite_a_flood_wait_and_the_menu_follows(dibs, ann, clock):
    dibs.telegram.flood_wait(490, "setMyCommands")
    for _ in range(2):
        prepare_polling(take_over=False)
        registration.follow_menu()
    assert dibs.say(ann, "/help")
    assert len(dibs.telegram.calls_to("setMyCommands")) == 1
    clock.shift(491)
    registration.follow_menu()
    assert first(ann) == ENGLISH


def set_theirs(description, **where):
    fetch("setMyCommands", commands=[{"command": "shop", "description": description}], **where)


def test_another_programs_menu_is_given_back(dibs, ann, settings, clock):
    settings.PUBLIC_URL = "https://dibs.example"
    registration._store(webhook={"url": registration.webhook_url()})
    codes = enumerate(dict(settings.LANGUAGES), start=10)
    readers = [dibs.telegram.person(number, language_code=code) for number, code in codes]

    def menus():
        return [person.menu for person in (ann, *readers)]

    set_theirs("Shop")
    set_theirs("Laden", language_code="de")
    before = menus()
    registration.register_menu()
    rewording.reword(texts.MENU_POOLS, "de", None, {"other": "Aktionen"}, "test")
    registration.register_menu()
    dibs.say(ann, "/language es")
    assert first(ann) == SPANISH

    dibs.telegram.fail("deleteMyCommands", Error(429, retry_after=60), after=2)
    with pytest.raises(CommandError, match="60 seconds"):
        call_command("restoremenu")
    call_command("restoremenu")
    registration.follow_menu()
    dibs.say(ann, "/language de")
    assert menus() == before

    registration.register_menu()
    clock.shift(3)
    dibs.drain()
    assert first(ann) == "Aktionen"


def test_giving_back_leaves_a_menu_that_the_other_program_has_set_since(dibs, ann):
    set_theirs("Old")
    registration.register_menu()
    set_theirs("New")
    call_command("restoremenu")
    assert first(dibs.telegram.person(2, language_code="de")) == "New"
