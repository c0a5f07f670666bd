"""Every text that names a time is one that Telegram takes, in any zone and language."""

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import cycle, product
from zoneinfo import ZoneInfo, available_timezones

import msgspec
import pytest
from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from bot.models import Attempt
from bot.sandbox import entities
from bot.words.phrases import all_phrases
from bot.words.placeholders import PLACEHOLDERS
from bot.words.voice import Voice
from pools.lifecycle import create_pool

LANGUAGES = [code for code, _ in settings.LANGUAGES]
USUAL = {name: each.usual for name, each in PLACEHOLDERS.items()}
TIMES = [name for name, value in USUAL.items() if isinstance(value, datetime)]
WITH_A_TIME = [each for each in all_phrases().values() if set(TIMES) & set(each.placeholders)]
YEAR = timedelta(days=365)


def assert_taken(phrase, language, moment):
    """The sandbox raises what Telegram would answer."""
    text = Voice(language).message(phrase, **USUAL | dict.fromkeys(TIMES, moment))
    parsed = msgspec.convert(text.entities, list[entities.Entity])
    entities.require_within(text.text, parsed)
    assert f"{moment:%H:%M} UTC" in text.text, phrase.name
    # Fitting by dropping the entity would cost readers their own clock.
    if moment < timezone.now() + 3 * YEAR:
        assert int(moment.timestamp()) in [each.unix_time for each in parsed], phrase.name


def test_every_zone_in_every_language_up_to_ten_years_ahead(db, clock):
    chance, now = random.Random(39), timezone.now()
    assert len(available_timezones()) > 400
    for (zone, language), phrase in zip(
        product(sorted(available_timezones()), LANGUAGES),
        cycle(chance.choices(WITH_A_TIME, k=1009)),
    ):
        moment = now + chance.choice([3, 10]) * chance.random() * YEAR
        assert_taken(phrase, language, moment.astimezone(ZoneInfo(zone)))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_and_month_with_the_longest_offset_and_at_the_furthest_day(db, clock, language):
    zone = ZoneInfo("Pacific/Chatham")
    moments = [datetime(2028, month, 28, 23, 59, tzinfo=zone) for month in range(1, 13)]
    moments += [timezone.now() + timedelta(days=days) for days in (1096, 1097, 1098, 1099)]
    for phrase, moment in product(WITH_A_TIME, moments):
        assert_taken(phrase, language, moment)


@pytest.mark.parametrize("years", [0.1, 5])
def test_an_events_post_card_and_lists_go_at_the_first_try(dibs, years):
    when = {"starts_at": timezone.now() + years * YEAR, "time_zone": "America/Los_Angeles"}
    create_pool("talk", "test", capacity=5, **when)
    dibs.telegram.add_chat(-1001, username="news")
    call_command("announce", "talk", "--chat", "@news")
    person = dibs.telegram.person(1, language_code="de")
    for command in ("/claim talk", "/mine", "/pools"):
        assert re.search("UTC-[78]", dibs.say(person, command)[0]["text"])
    assert set(Attempt.objects.values_list("number", "result")) == {(1, "sent")}


@pytest.mark.parametrize(
    ("language", "zone", "offset"),
    [("fa", "Asia/Tehran", "UTC+3:30"), ("ru", "Europe/Moscow", "UTC+3")],
)
def test_an_invoice_and_a_pop_up_give_the_zone_by_its_offset(dibs, clock, language, zone, offset):
    later = {"capacity": 1, "time_zone": zone, "starts_at": datetime(2027, 5, 1, tzinfo=UTC)}
    create_pool("paid", "test", price_stars=5, **later)
    create_pool("soon", "test", opens_at=datetime(2027, 4, 1, tzinfo=UTC), **later)
    person = dibs.telegram.person(1, language_code=language)
    invoice = dibs.say(person, "/claim paid")[0]["invoice"]["description"]
    pop_up = dibs.press(person, "claim:soon")["text"]
    assert [(offset in text, zone in text) for text in (invoice, pop_up)] == [(True, False)] * 2
