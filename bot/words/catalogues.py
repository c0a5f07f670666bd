"""The gettext catalogues: brought up to date with the texts, checked and compiled, all by Babel."""

from collections.abc import Iterator
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.conf import settings
from django.utils.translation import to_locale

from bot.words.phrases import Phrase, all_phrases
from bot.words.rewording import flaw_in
from bot.words.voice import ENGLISH
from pools.validators import PLACEHOLDER

FOLDER = Path(__file__).parent / "locale"
# A fixed date keeps the files the same until their words change.
_DATE = datetime(2026, 1, 1, tzinfo=UTC)


def translated_languages() -> list[str]:
    return [code for code, _ in settings.LANGUAGES if code != ENGLISH]


def path_of(language: str, suffix: str) -> Path:
    return FOLDER / to_locale(language) / "LC_MESSAGES" / f"django.{suffix}"


def refresh(language: str) -> None:
    catalogue = _up_to_date(language)
    for suffix, content in _files(catalogue).items():
        path_of(language, suffix).parent.mkdir(parents=True, exist_ok=True)
        path_of(language, suffix).write_bytes(content)


def problems(language: str) -> Iterator[str]:
    """A line for each text that is missing, stale or unfit to send."""
    catalogue = _up_to_date(language)
    for phrase in all_phrases().values():
        message = catalogue.get(phrase.text, phrase.name)
        assert message
        forms = [message.string] if isinstance(message.string, str) else message.string or [""]
        if not all(forms):
            yield f"{phrase.name} is not translated"
        elif message.fuzzy:
            yield f"{phrase.name} has changed in English: translate it again and remove `fuzzy`"
        else:
            flaws = (_flaw(phrase, text, language) for text in forms)
            yield from (f"{phrase.name}: {flaw}" for flaw in flaws if flaw)
    for suffix, content in _files(catalogue).items():
        path = path_of(language, suffix)
        if not path.exists() or path.read_bytes() != content:
            yield f"{path.name} is out of date: run `dibs translations`"


def _flaw(phrase: Phrase, text: str, language: str) -> str:
    if lost := set(PLACEHOLDER.findall(phrase.text)) - set(PLACEHOLDER.findall(text)):
        return f"{{{min(lost)}}} is left out."
    return flaw_in(phrase, text, language)


def _up_to_date(language: str) -> Catalog:
    """A text is known by its name, so a changed one keeps its old translation, marked fuzzy."""
    path = path_of(language, "po")
    stored = read_po(BytesIO(path.read_bytes()), abort_invalid=True) if path.exists() else Catalog()
    earlier = {message.context: message for message in stored}
    catalogue = Catalog(
        to_locale(language),
        header_comment="# Dibs. These translations are model-made. Corrections are welcome.",
        project="Dibs",
        version="1",
        msgid_bugs_address=" ",
        creation_date=_DATE,
        revision_date=_DATE,
        last_translator=" ",
        language_team=" ",
        fuzzy=False,
    )
    for phrase in all_phrases().values():
        english = (phrase.text, phrase.plural) if phrase.plural else phrase.text
        old = earlier.get(phrase.name)
        if not old or old.pluralizable != bool(phrase.plural):
            old = Message(english, ("",) * catalogue.num_plurals if phrase.plural else "")
        is_stale = any(old.string or "") and (old.fuzzy or old.id != english)
        catalogue.add(
            english,
            old.string,
            flags=["fuzzy"] if is_stale else [],
            auto_comments=[f"{phrase.form.label}, at most {phrase.form.limit} characters"],
            context=phrase.name,
        )
    return catalogue


def _files(catalogue: Catalog) -> dict[str, bytes]:
    source, compiled = BytesIO(), BytesIO()
    write_po(source, catalogue, width=0)
    write_mo(compiled, catalogue)
    return {"po": source.getvalue(), "mo": compiled.getvalue()}
