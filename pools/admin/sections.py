"""The sections of a pool's form, made from the table of settings."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin

from pools.admin.display import moment, time_of
from pools.admin.forms import PoolForm
from pools.admin.kinds import prizes_as_lines
from pools.admin.translating import translations_as_text
from pools.events.forms import leads_in_words
from pools.fields import (
    DROP,
    DURATIONS,
    EVENT,
    GIVEAWAY,
    KINDS,
    MAIN,
    SCHEDULE,
    SETTINGS,
    Setting,
    names,
)
from pools.gates.forms import as_lines
from pools.kit import durations
from pools.models import Pool
from pools.questions.forms import questions_as_lines

Fieldset = tuple[str | None, dict[str, Any]]

# By the kinds that have a section, its styles. They show it only while such a kind is chosen.
STYLES: dict[tuple[str, ...], list[str]] = {
    (DROP, GIVEAWAY, EVENT): ["collapse"],
    (DROP, EVENT): ["collapse", "for-drops"],
    (GIVEAWAY,): ["for-draws"],
    (EVENT,): ["for-events"],
}


def _text(label: str, show: Callable[[Pool], str | None]) -> Callable[[Pool], str | None]:
    # Django makes the row's style from the function's name.
    show.__name__ = label.replace(" ", "_")
    return admin.display(description=label)(show)


def _duration(name: str) -> Callable[[Pool], str | None]:
    label = PoolForm.Meta.labels.get(name) or name.replace("_", " ")
    return _text(
        label.lower(), lambda pool: durations.in_words(getattr(pool, name), DURATIONS[name])
    )


# How a setting is shown where it cannot be changed, if Django's own way would not do.
AS_TEXT = {
    **{name: _duration(name) for name in DURATIONS},
    "opens_at": _text("opens", lambda pool: moment(pool.opens_at, pool) or "At once"),
    "closes_at": _text("closes", lambda pool: moment(pool.closing, pool) or "Never"),
    "starts_at": _text("starts", lambda pool: time_of(pool, "starts_at")),
    "ends_at": _text("ends", lambda pool: time_of(pool, "ends_at")),
    "cancel_until": _text("cancelling ends", lambda pool: moment(pool.cancel_until, pool)),
    "remind_seconds": _text(
        "reminders",
        lambda pool: (
            f"{leads_in_words(leads)} before" if (leads := pool.remind_seconds) else "None"
        ),
    ),
    "more_chats": _text("more required chats", lambda pool: as_lines(pool.more_chats)),
    "prizes": _text("prizes", lambda pool: prizes_as_lines(pool.prizes)),
    "entry_rules": _text("rules for taking part", lambda pool: ", ".join(pool.entry_rules)),
    "questions": _text("asked", lambda pool: questions_as_lines(pool.questions)),
    "translations": _text("versions", lambda pool: translations_as_text(pool.translations)),
}


def of(pool: Pool, *, may_change: bool) -> list[Fieldset]:
    # While the kind can be chosen, the form has the settings of every kind.
    is_open = may_change and not pool.called_off_at
    sections = _sections(pool, is_open=is_open, may_change=may_change)
    if is_open and pool.series_id:
        sections["Series"] = {"fields": ["later"]}
    return [(name or "Settings", section) for name, section in sections.items()]


def of_a_new_pool(kind: str) -> list[Fieldset]:
    """The first has what is in view at first for this kind, and all others are folded."""
    # The styles hide a setting of other kinds, so it can wait where those kinds would have it.
    first = names(
        lambda each: each.first_for and (kind in each.first_for or kind not in each.kinds)
    )
    folded = [
        (name, {**section, "fields": [each for each in section["fields"] if each not in first]})
        for name, section in _folded()
    ]
    return [(None, {"fields": ["kind", *first]}), *folded]


def plan_for_a_new_pool() -> dict[str, Any]:
    """How `pools/newpool.js` rearranges those sections when another kind is chosen."""
    return {
        "first": {kind: of_a_new_pool(kind)[0][1]["fields"] for kind in KINDS},
        "sections": [section["fields"] for _, section in _folded()],
    }


def _folded() -> list[Fieldset]:
    sections = _sections(None, is_open=True, may_change=True)
    rest = sections.pop(MAIN)["fields"]
    own = {name: sections.pop(name) for name in ("Event", "Giveaway")}
    own["Series"] = {"fields": ["repeat", "rule"], "classes": ["for-series"]}
    own["Short name and more"] = {"fields": [*rest[1:], "slug"], "classes": []}
    return [
        (name, {**section, "classes": sorted({"collapse", *section["classes"]})})
        for name, section in (own | sections).items()
    ]


def _sections(pool: Pool | None, *, is_open: bool, may_change: bool) -> dict[str, dict[str, Any]]:
    sections: dict[str, dict[str, Any]] = {MAIN: {"fields": ["kind"] if is_open else []}}
    for setting in SETTINGS:
        if setting.section is not None and _applies(setting, pool, is_open=is_open):
            section = sections.setdefault(
                setting.section, {"fields": [], "classes": STYLES[setting.kinds]}
            )
            section["fields"] += _fields(setting.name, pool, may_change=may_change)
    return sections


def _applies(setting: Setting, pool: Pool | None, *, is_open: bool) -> bool:
    if not pool:
        return True
    if setting.name == "capacity":
        return is_open and not (pool.uses_codes or pool.prizes)
    return setting.changeable and (is_open or pool.kind.name in setting.kinds)


def _fields(name: str, pool: Pool | None, *, may_change: bool) -> list[Any]:
    if not may_change or (pool and pool.called_off_at and name in SCHEDULE):
        return [] if name == "all_day" else [AS_TEXT.get(name, name)]
    return [*PoolForm.translating] if name == "translations" else [name]
