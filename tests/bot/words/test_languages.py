import json
from datetime import UTC, datetime

import pytest
from django.conf import settings as django_settings

from bot import registration
from bot.posts.publishing import announce
from bot.sandbox import commands_in
from bot.telegram.updates import parse_update
from bot.words.values import isolate_commands
from pools import operating
from pools.lifecycle import change_pool, create_pool
from pools.models import Holder
from tests.support.driver import buttons

CHANNEL = -1001234
POST = {"message_id": 1, "date": 1, "chat": {"id": CHANNEL, "type": "channel"}}
SOLD_OUT = {
    "en": "Sold out",
    "ru": "Всё разобрали",
    "uk": "Усе розібрали",
    "es": "Agotado",
    "pt-br": "Esgotado",
    "de": "Alles vergeben",
    "fa": "تمام شد",
    "id": "Habis",
}


@pytest.fixture
def full(dibs):
    return create_pool("gig", "test", title="Gig", capacity=0)


def under(message, kind):
    (entity,) = [entity for entity in message["entities"] if entity["type"] == kind]
    text = message["text"].encode("utf-16-le")[2 * entity["offset"] :][: 2 * entity["length"]]
    return entity, text.decode("utf-16-le")


def test_in_one_rush_each_refusal_is_in_its_own_pressers_language(dibs, full):
    assert set(SOLD_OUT) == {code for code, _ in django_settings.LANGUAGES}
    tags = [*SOLD_OUT] * 3
    crowd = [dibs.telegram.person(n, language_code=tag) for n, tag in enumerate(tags, 1)]
    presses = [json.dumps(person.press("claim:gig", POST, deliver=False)) for person in crowd]
    answers = dibs.intake.submit_together([parse_update(press.encode()) for press in presses])
    assert [each.result()["text"].split(":")[0] for each in answers] == [SOLD_OUT[t] for t in tags]


@pytest.mark.parametrize(
    ("tag", "language"),
    [
        ("de-AT", "de"),
        ("pt", "pt-br"),
        ("pt-PT", "pt-br"),
        ("en-GB", "en"),
        ("ja", "es"),
        (None, "es"),
    ],
)
def test_the_apps_language_or_else_the_bots(dibs, full, settings, tag, language):
    settings.DIBS_LANGUAGE = "es"
    person = dibs.telegram.person(1, language_code=tag)
    assert dibs.say(person, "/claim gig")[0]["text"].startswith(SOLD_OUT[language])


def test_a_choice_beats_the_app_until_it_is_taken_back(dibs, full):
    person = dibs.telegram.person(1, language_code="de")
    (question,) = dibs.say(person, "/language")
    assert dibs.press(person, buttons(question)["Русский"])["text"] == "Теперь я говорю по-русски."
    assert not buttons(person.messages[0])
    assert dibs.press(person, "claim:gig", POST)["text"].startswith(SOLD_OUT["ru"])
    assert "español" in dibs.say(person, "/language ES")[0]["text"]
    assert "idioma" in dibs.say(person, "/language klingon")[0]["text"]
    dibs.press(person, "language:auto")
    assert dibs.say(person, "/claim gig")[0]["text"].startswith(SOLD_OUT["de"])


def test_later_news_is_in_the_language_of_a_press_in_a_channel(dibs, full):
    change_pool(full, "test", waitlist=True)
    person = dibs.telegram.person(1, language_code="uk")
    dibs.press(person, "claim:gig", POST)
    person.language_code = None
    dibs.say(person, "/start")
    change_pool(full, "test", capacity=1)
    dibs.drain()
    assert person.messages[-1]["text"] == "У Gig звільнилося місце, і тепер воно ваше."


def test_erasure_forgets_the_language_until_they_come_back(dibs, shop, time_machine):
    person = dibs.telegram.person(1, language_code="uk")
    dibs.say(person, "/language de")
    operating.erase(Holder.objects.get(), "test")
    assert Holder.objects.values_list("language", "app_language").get() == ("", "")
    time_machine.shift(2)
    assert dibs.say(person, "/mine")[0]["text"].startswith("Зараз у вас немає")


def test_a_post_has_its_pools_language_and_a_person_their_own_title(dibs):
    titles = {"de": {"title": "Konzert", "description": "Laut."}, "es": {"title": "Concierto"}}
    options = {"title": "Gig", "description": "Loud.", "capacity": 2, "price_stars": 5}
    pool = create_pool("gig", "test", language="de", translations=titles, **options)
    registration.refresh_profile()
    dibs.telegram.add_chat(CHANNEL)
    announce(pool, CHANNEL, "test")
    dibs.drain()
    (post,) = dibs.telegram.messages(CHANNEL)
    assert post["text"].startswith("Konzert\n\nLaut.\n\nPreis: 5 ⭐\nNoch 2 Plätze von 2 frei\n")
    assert list(buttons(post)) == ["Platz sichern"]
    (message,) = dibs.say(dibs.telegram.person(1, language_code="es"), "/claim gig")
    assert message["invoice"]["title"] == "Concierto"
    assert "durante 10 minutos" in message["invoice"]["description"]
    assert message["invoice"]["description"].endswith("Loud.")


def test_a_time_is_an_entity_whose_inner_text_is_the_pools_clock(dibs, clock, full):
    opens = datetime(2027, 3, 26, 17, tzinfo=UTC)
    change_pool(full, "test", opens_at=opens, time_zone="Europe/Berlin")
    (reply,) = dibs.say(dibs.telegram.person(1, language_code="de"), "/claim gig")
    entity, inner = under(reply, "date_time")
    assert (entity["unix_time"], inner) == (opens.timestamp(), "26. März 2027, 18:00 UTC+1")


def test_in_persian_names_codes_and_commands_keep_their_direction(dibs):
    create_pool("keys", "test", title="R&D (2)", codes=["12-AB!"])
    person = dibs.telegram.person(1, "Mia!", language_code="fa")
    (welcome,) = dibs.say(person, "/start")
    assert "\u2068Mia!\u2069" in welcome["text"]
    assert "\u2066/pools\u2069" in welcome["text"]
    assert commands_in(welcome) == ["/pools", "/mine"]
    (card,) = dibs.say(person, "/claim keys")
    assert "\u2068R&D (2)\u2069" in card["text"]
    assert card["text"].endswith("\u206612-AB!\u2069")
    assert under(card, "code")[1] == "12-AB!"
    assert [button["copy_text"] for button in buttons(card).values()] == [{"text": "12-AB!"}]


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ("<b>/pools</b> (/mine)", "<b>[/pools]</b> ([/mine])"),
        ("<code>send /claim</code> /help", "<code>send /claim</code> [/help]"),
        ('<a href="https://a.example/#/b">a/b</a> https://a.example/-/b {link}/b', None),
    ],
)
def test_direction_marks_go_round_commands_and_into_no_code_or_address(source, marked):
    marks = str.maketrans("[]", "\u2066\u2069")
    assert isolate_commands(source, "fa") == (marked or source).translate(marks)


def test_the_menu_is_in_each_apps_language(dibs, settings):
    settings.DIBS_LANGUAGE = "es"
    registration.register_menu()
    firsts = {
        tag: dibs.telegram.person(n, language_code=tag).menu[0]["description"]
        for n, tag in enumerate(["en", "pt-br", "ja"], 1)
    }
    assert firsts == {"en": "What is on", "pt-br": "O que está disponível", "ja": "Lo que hay"}
