"""Every text, in every language."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from bot.chat.routes import MAX_LISTED
from bot.posts import texts
from bot.telegram import markup
from bot.telegram.markup import units
from bot.words import catalogues
from bot.words.phrases import Form, Phrase, all_phrases
from bot.words.placeholders import PLACEHOLDERS
from bot.words.rewording import plural_examples
from bot.words.values import Code
from bot.words.voice import Voice, built_in
from pools.kit.subjects import import_parts

pytestmark = pytest.mark.django_db

LANGUAGES = [code for code, _ in settings.LANGUAGES]
AWKWARD = '<b>{0} & "{title}" %s \\ /stop مرحبا'


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_fits_with_the_longest_values_and_keeps_awkward_ones(language, caplog):
    voice = Voice(language)
    longest = {name: each.longest for name, each in PLACEHOLDERS.items()}
    usual = {name: each.usual for name, each in PLACEHOLDERS.items()}
    awkward = {name: AWKWARD if isinstance(v, str) else v for name, v in usual.items()}
    awkward["code"] = Code(AWKWARD)
    for phrase in all_phrases().values():
        for counts in plural_examples(phrase, language).values():
            count = {"count": counts[0]} if phrase.plural else {}
            text = voice.plain(phrase, **longest | count)
            assert 0 < units(text) <= phrase.form.limit, phrase.name
            assert not re.search(r"[{}<>]|&\w+;", text), phrase.name

            message = voice.message(phrase, **awkward | count)
            given = [n for n in re.findall(r"\{(\w+)\}", phrase.text) if awkward[n] != usual[n]]
            assert message.text.count(AWKWARD) == len(given), phrase.name
            styles = {entity["type"] for entity in message.entities}
            assert ("bold" in styles) == ("<b>" in phrase.text), phrase.name
            assert ("code" in styles) == bool(
                re.search("<code>|{code}|{door_pass}|{reference}", phrase.text)
            ), phrase.name
    assert not caplog.records, "a text gave way to the English"


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_a_translation_is_not_the_english_and_prints_the_same_commands(language):
    for phrase in all_phrases().values():
        translated = built_in(phrase, language)
        has_words = re.search("[a-z]", re.sub(r"<.*?>|\{\w+\}", "", phrase.text))
        assert translated != phrase.text or not has_words, phrase.name
        commands = [sorted(re.findall(r"(?<!<)/\w+", text)) for text in (translated, phrase.text)]
        assert commands[0] == commands[1], phrase.name


def test_no_translation_is_missing_or_stale():
    call_command("translations", "--check")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('msgstr "Pausiert"', 'msgstr ""', "posts.paused is not translated"),
        ('msgid "Paused"', 'msgid "Resting"', "posts.paused has changed in English"),
        ('"Preis: {price} ⭐"', '"Preis: {preis} ⭐"', "posts.price: {price} is left out"),
        ('msgstr "Pausiert"', 'msgstr "<b>Pausiert"', "<b> is never closed"),
        ('msgstr "Pausiert"', 'msgstr "Angehalten"', "django.mo is out of date"),
    ],
)
def test_the_check_finds(tmp_path, monkeypatch, capsys, old, new, problem):
    monkeypatch.setattr(catalogues, "FOLDER", shutil.copytree(catalogues.FOLDER, tmp_path / "copy"))
    monkeypatch.setattr(catalogues, "translated_languages", lambda: ["de"])
    source = catalogues.path_of("de", "po")
    source.write_text(source.read_text().replace(old, new))
    with pytest.raises(CommandError):
        call_command("translations", "--check")
    assert problem in capsys.readouterr().out


@pytest.mark.parametrize(
    ("language", "count", "text"),
    [
        ("en", 1200, "1,200 of 5,000 left"),
        ("de", 1, "Noch 1 Platz von 5.000 frei"),
        ("de", 2, "Noch 2 Plätze von 5.000 frei"),
        ("es", 1, "Queda 1 de 5.000"),
        ("ru", 21, "Осталось 21 место из 5\xa0000"),
        ("ru", 22, "Осталось 22 места из 5\xa0000"),
        ("ru", 11, "Осталось 11 мест из 5\xa0000"),
        ("uk", 105, "Залишилося 105 місць із 5\xa0000"),
    ],
)
def test_plural_forms_and_numbers(language, count, text):
    assert Voice(language).plain(texts.LEFT, count=count, capacity=5000) == text


def test_a_long_title_is_cut_and_the_end_of_the_pop_up_stays():
    text = Voice("de").plain(all_phrases()["refusals.paused"], title="😀" * 100)
    assert units(text) <= 200
    assert text.endswith("😀… ist pausiert. Bitte versuche es später erneut.")


def test_every_text_is_used():
    files = Path(settings.BASE_DIR, "bot").rglob("*.py")
    mentions = Counter(re.findall(r"\b[A-Z][A-Z_]+\b", "".join(path.read_text() for path in files)))
    definitions = Counter(
        name
        for module in import_parts("bot", "texts")
        for name, value in vars(module).items()
        if isinstance(value, Phrase)
    )
    assert len(definitions) > 100
    assert [name for name, count in definitions.items() if mentions[name] <= count] == []


def test_a_name_cannot_be_used_twice():
    with pytest.raises(ValueError, match="Two texts"):
        Phrase(texts.PAUSED.name, "Resting")


def test_the_longest_list_of_entries_fits_a_message():
    assert MAX_LISTED * (Form.ENTRY.limit + 2) + Form.LINE.limit <= markup.MAX_TEXT
