"""Exporting everything that is held about one person.

A subject's `privacy.py` adds a `Section` for each of its tables about people, and tells
`pools.actions.erasing` how to erase them.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.contrib.admin.models import LogEntry
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, Q
from django.utils import timezone

from pools.errors import Refused
from pools.models import Claim, Event, Holder, LongAction, Payment
from pools.revealing import revealing

Rows = list[dict[str, Any]]
# Selects a person's rows. The holder is unsaved if Dibs knows only their Telegram id.
Whose = Callable[[Holder], Q]
NOBODY = Q(pk__in=[])


@dataclass(frozen=True)
class Section:
    """One table's rows about a person. Every column is given, so a new one needs no edit here."""

    model: type[Model]
    whose: Whose
    # Further values, as lookups by their names in the export. One can replace a column.
    extra: dict[str, str] = field(default_factory=dict)
    # Columns are left out if they would let a reader act as somebody, or are about somebody else.
    without: tuple[str, ...] = ()

    def rows(self, person: Holder, only: Q | None = None) -> Rows:
        columns = {each.name: each.name for each in self.model._meta.concrete_fields}
        if "pool" in columns:
            columns["pool"] = "pool__slug"
        columns = {k: v for k, v in (columns | self.extra).items() if k not in self.without}
        found = self.model._default_manager.filter(self.whose(person), only or Q()).order_by("pk")
        rows = found.values_list(*columns.values())
        return [dict(zip(columns, map(_plain, row), strict=True)) for row in rows]


def by_holder(lookup: str = "holder") -> Whose:
    return lambda person: Q(**{lookup: person.pk}) if person.pk else NOBODY


def by_telegram_id(lookup: str) -> Whose:
    return lambda person: Q(**{lookup: person.telegram_id}) if person.telegram_id else NOBODY


def spellings_of(person: Holder) -> list[str]:
    """Their id, name and username, each as it is and with the escapes of JSON."""
    words = filter(None, [str(person.telegram_id or person.key), person.name, person.username])
    return sorted({spelling for word in words for spelling in (word, json.dumps(word)[1:-1])})


def mentioning(person: Holder, column: str) -> Q:
    return Q(*((f"{column}__contains", each) for each in spellings_of(person)), _connector=Q.OR)


def _history_of(person: Holder) -> Q:
    pages = Q(content_type__app_label="pools", content_type__model="holder")
    return pages & Q(object_id=str(person.pk))


# tests/bot/test_personal.py fails if a table about people has no section.
SECTIONS = {
    "person": Section(Holder, by_holder("pk")),
    "claims": Section(Claim, by_holder(), extra={"code": "code__value"}),
    "payments": Section(Payment, by_holder()),
    "ledger": Section(Event, by_holder()),
    "long_actions": Section(LongAction, by_holder()),
    "admin_history": Section(LogEntry, _history_of, without=("content_type", "object_id")),
}


def collect(key: str) -> dict[str, Any]:
    """The result shows their codes, so those count as seen from then on."""
    person = Holder.objects.filter(key=key).first() or Holder(key=key)
    held = {
        name: _claims(person) if section.model is Claim else section.rows(person)
        for name, section in SECTIONS.items()
    }
    if not any(held.values()):
        raise Refused(f"Nothing is held about {key}.")
    return {"holder": key, "exported_at": timezone.now(), **held}


def export(key: str) -> str:
    return json.dumps(collect(key), cls=DjangoJSONEncoder, ensure_ascii=False, indent=2) + "\n"


def _plain(value: object) -> object:
    return bytes(value).decode(errors="replace") if isinstance(value, bytes | memoryview) else value


def _claims(person: Holder) -> Rows:
    by_pool = defaultdict(list)
    for pk, pool_id in Claim.objects.filter(by_holder()(person)).values_list("pk", "pool"):
        by_pool[pool_id].append(pk)
    rows = []
    for pool_id, ids in by_pool.items():
        with revealing(pool_id, ids):
            rows += SECTIONS["claims"].rows(person, only=Q(pk__in=ids))
    return sorted(rows, key=lambda row: row["id"])
