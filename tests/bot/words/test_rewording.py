"""The operator's own words."""

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from bot.chat import texts
from bot.claims.texts import answers, cards, refusals
from bot.models import Wording
from bot.posts import texts as posts
from bot.words import overrides, rewording
from bot.words.phrases import all_phrases
from bot.words.placeholders import PLACEHOLDERS
from bot.words.voice import Voice
from pools.lifecycle import change_pool, copy_pool, create_pool
from pools.models import Claim
from pools.validators import PLACEHOLDER


@pytest.fixture
def gig(dibs):
    return create_pool("gig", "test", title="Gig", capacity=5)


def reword(phrase, text, language="en", pool=None):
    rewording.reword(phrase, language, pool, {"other": text}, "test")


def test_a_pools_words_beat_the_bots_and_those_the_built_in_ones(dibs, gig):
    other = create_pool("talk", "test", title="Talk", capacity=5)
    reword(cards.WON, "In, {name}: <i>{title}</i>")
    reword(cards.WON, "Rock on at {title}!", pool=gig)
    copy = copy_pool(gig, "gig-2", "test")

    def told(number, pool, language="en"):
        person = dibs.telegram.person(number, "<Ann>", language_code=language)
        return dibs.say(person, f"/claim {pool.slug}")[0]["text"]

    assert [told(1, gig), told(1, other)] == ["Rock on at Gig!", "In, <Ann>: Talk"]
    assert told(2, gig, "de") == "Geschafft! Ein Platz bei Gig gehört dir."
    assert rewording.reset(cards.WON, "en", gig)
    assert [told(3, gig), told(3, copy)] == ["In, <Ann>: Gig", "Rock on at Gig!"]
    assert rewording.reset(cards.WON, "en", None)
    assert told(4, gig) == "You got it! A slot in Gig is yours."


def test_the_winning_message_yields_only_to_the_pools_words_for_that_language(dibs, gig):
    change_pool(gig, "test", win_message="Enjoy, {name}.")
    reword(cards.WON, "For the whole bot.")
    reword(cards.WON, "Viel Spaß!", "de", gig)
    people = [
        dibs.telegram.person(n, "Ann", language_code=t) for n, t in enumerate(["en", "de"], 1)
    ]
    assert [dibs.say(each, "/claim gig")[0]["text"] for each in people] == [
        "Enjoy, Ann.",
        "Viel Spaß!",
    ]


@pytest.mark.parametrize(
    ("phrase", "text", "cause"),
    [
        (cards.WON, "Hi {nmae}", "{nmae} is not a placeholder here. You can use {title}, {name}."),
        (cards.WON, "{title.__class__}", "is not a placeholder here"),
        (cards.WON, "{{ title }}", "is not a placeholder here"),
        (cards.WON, "{% debug %}", "is not a placeholder here"),
        (cards.WON, "Yes :-}", "A brace stands alone"),
        (cards.WON, "<b>Yes", "never closed"),
        (cards.WON, "Yes<br>no", "not a tag that Telegram knows"),
        (cards.WON, '<button data="giveup:1:granted">x</button>', "not a tag"),
        (cards.WON, '<a href="http://localhost/">here</a>', "no dot"),
        (cards.WON, '<a href="https://a.example/{name}">here</a>', "inside a tag"),
        (cards.WON, "x" * 4097, "4,097 characters"),
        (cards.WON, "x" * 100_000, "far more than fit"),
        (cards.WON, " ", "empty"),
        (cards.WON, "\u200b", "empty"),
        (cards.WON, f'<tg-time unix="5" format="t">{"x" * 32}</tg-time>', "allows 31"),
        (cards.WON, '<tg-time unix="5">{name}</tg-time>', "127 without"),
        (cards.WON, '<tg-time unix="2147000000">then</tg-time>', "three years ahead"),
        (cards.WON, "a\0b", "control character"),
        (cards.WON_CODE, "You won!", "Keep {code}"),
        (cards.WON_CODE, "<pre>{code}</pre>", "formatted already"),
        (posts.POST, "{title}", "Keep {link}"),
        (refusals.SOLD_OUT, "x" * 190 + "{title}", "The limit is 200"),
        (answers.KEPT, "<b>Kept</b>", "without formatting"),
        (cards.KEEP_BUTTON, "No,\nkeep it", "one line"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else value.name,
)
def test_a_bad_text_is_refused_with_its_cause(db, phrase, text, cause):
    with pytest.raises(ValidationError) as refusal:
        reword(phrase, text)
    assert cause in refusal.value.messages[0]
    assert not Wording.objects.exists()


def test_a_text_about_no_pool_cannot_be_changed_for_one(gig):
    with pytest.raises(ValidationError, match="whole bot"):
        reword(texts.HELP, "Help", pool=gig)


def test_each_plural_form_has_its_own_words(db):
    with pytest.raises(ValidationError, match="one, few, many"):
        reword(posts.LEFT, "{count}", "ru")
    forms = {"one": "{count} ключ", "few": "{count} ключа", "many": "{count} ключей"}
    rewording.reword(posts.LEFT, "ru", None, forms, "test")
    said = [Voice("ru").plain(posts.LEFT, count=count, capacity=99) for count in (21, 3, 12)]
    assert said == ["21 ключ", "3 ключа", "12 ключей"]


@pytest.mark.parametrize(
    "forms",
    [{"other": "{gone}"}, {"other": "<b>"}, {"other": ""}, {"other": 5}, {}, ["x"]],
    ids=str,
)
def test_a_broken_text_gives_way_and_costs_nobody_a_slot(dibs, gig, forms):
    Wording.objects.create(name=cards.WON.name, language="de", forms=forms)
    overrides.forget()
    (news,) = dibs.say(dibs.telegram.person(1, language_code="de"), "/claim gig")
    assert news["text"] == "Geschafft! Ein Platz bei Gig gehört dir."
    assert Claim.objects.get().state == "granted"


def test_a_change_by_another_process_is_read_once_the_copy_is_old(db, monkeypatch):
    reword(texts.HELP, "One")
    overrides.forget()
    assert Voice("en").plain(texts.HELP) == "One"
    Wording.objects.update(forms={"other": "Two"}, changed_at=timezone.now())
    assert Voice("en").plain(texts.HELP) == "One"
    monkeypatch.setattr(overrides._cache, "seconds", 0)
    assert Voice("en").plain(texts.HELP) == "Two"
    Wording.objects.all().delete()
    assert Voice("en").plain(texts.HELP).startswith("/pools")


def store(phrase, text, language="en"):
    """Past the checks, as an earlier release may have stored it."""
    Wording.objects.create(name=phrase.name, language=language, forms={"other": text})
    overrides.forget()


def test_a_stored_text_that_would_lose_the_code_gives_way(dibs, ann):
    create_pool("keys", "test", codes=["K-1"])
    store(cards.WON_CODE, "You won!")
    assert "K-1" in dibs.say(ann, "/claim keys")[0]["text"]


def test_a_stored_time_that_is_too_long_stays_as_text(dibs, gig, ann):
    store(cards.WON, f'<tg-time unix="5" format="t"><b>{"x" * 40}</b></tg-time>')
    (news,) = dibs.say(ann, "/claim gig")
    assert (news["text"], [each["type"] for each in news["entities"]]) == ("x" * 40, ["bold"])


def test_a_fixed_text_cannot_be_reworded_and_ignores_stored_words(db, monkeypatch):
    store(texts.HELP, "Mine")
    monkeypatch.setitem(vars(texts.HELP), "can_be_reworded", False)
    assert Voice("en").plain(texts.HELP).startswith("/pools")
    with pytest.raises(ValidationError, match="cannot be changed"):
        reword(texts.HELP, "Mine")


@pytest.mark.parametrize("language", ["en", "fa"])
@pytest.mark.parametrize("blank", ["", " "])
def test_any_text_that_comes_out_empty_gives_way(db, language, blank):
    values = {name: each.usual for name, each in PLACEHOLDERS.items()}
    values |= {name: blank for name, value in values.items() if isinstance(value, str)}
    voice, emptied = Voice(language), {}
    for phrase in all_phrases().values():
        names = [name for name in phrase.placeholders if values[name] == blank]
        if names and not phrase.plural and PLACEHOLDER.sub("", phrase.text).strip():
            emptied[phrase] = voice.plain(phrase, **values)
            forms = {"other": f"<b>{{{names[0]}}}</b>"}
            Wording.objects.create(name=phrase.name, language=language, forms=forms)
    overrides.forget()
    assert len(emptied) > 50
    assert {phrase: voice.plain(phrase, **values) for phrase in emptied} == emptied
