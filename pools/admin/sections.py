"""The sections of a pool's form, made from the table of settings."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin

from pools.admin.display import moment, time_of
from pools.admin.forms import PoolForm
from pools.admin.kinds import prizes_as_lines
from pools.admin.translating import translations_as_text
from pools.events.forms import leads_in_words
from pools.fields import DROP, EVENT, GIVEAWAY, MAIN, SCHEDULE, SETTINGS, Setting
from pools.gates.forms import as_lines
from pools.models import Pool
from pools.questions.forms import questions_as_lines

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


# How a setting is shown where it cannot be changed, if Django's own way would not do.
AS_TEXT = {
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


def of(pool: Pool | None, *, may_change: bool) -> list[tuple[str | None, dict[str, Any]]]:
    """Django's fieldsets for this pool, or for a new one."""
    # While the kind can be chosen, the form has the settings of every kind.
    is_open = may_change and not (pool and pool.called_off_at)
    sections: dict[str, dict[str, Any]] = {MAIN: {"fields": ["kind"] if is_open else []}}
    for setting in SETTINGS:
        if setting.section is not None and _applies(setting, pool, is_open=is_open):
            section = sections.setdefault(
                setting.section, {"fields": [], "classes": STYLES[setting.kinds]}
            )
            section["fields"] += _fields(setting.name, pool, may_change=may_change)
    if not pool:
        sections[MAIN]["fields"].insert(2, "slug")
        repeating = {"fields": ["repeat", "rule"], "classes": ["for-series"]}
        first = {name: sections.pop(name) for name in (MAIN, "Event", "Giveaway")}
        sections = first | {"Series": repeating} | sections
    elif is_open and pool.series_id:
        sections["Series"] = {"fields": ["later"]}
    return [(name or ("Settings" if pool else None), section) for name, section in sections.items()]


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
