"""Everything that is held about one person, for a request to see it."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.contrib.admin.models import LogEntry
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, Q
from django.utils import timezone

from pools.draws.models import Pick
from pools.errors import Refused
from pools.links.models import PersonalLink
from pools.models import Claim, Event, Holder, LongAction, Payment, StoredAnswer
from pools.questions.models import Answer
from pools.revealing import revealing
from pools.webhooks.models import Delivery, DeliveryAttempt

Rows = list[dict[str, Any]]
# The person has no id if Dibs knows them only from rows that carry their Telegram id.
Whose = Callable[[Holder], Q]
NOBODY = Q(pk__in=[])


@dataclass(frozen=True)
class Section:
    """One table's rows about a person. Every column is given, so a new one needs no edit here."""

    model: type[Model]
    whose: Whose
    # By the name in the export: a lookup to give in place of a column, or beside the others.
    extra: dict[str, str] = field(default_factory=dict)
    # Columns that would let a reader act as somebody, or that are about somebody else.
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


def _answers_about(person: Holder) -> Q:
    return Q(body__contains=f'"holder": {json.dumps(person.key)}')


def _history_of(person: Holder) -> Q:
    pages = Q(content_type__app_label="pools", content_type__model="holder")
    return pages & Q(object_id=str(person.pk))


# An app adds its own. tests/bot/test_personal.py fails if a table is missing.
SECTIONS = {
    "person": Section(Holder, by_holder("pk")),
    "claims": Section(Claim, by_holder(), extra={"code": "code__value"}),
    "answers": Section(Answer, by_holder("claim__holder")),
    "draws": Section(Pick, by_holder("claim__holder"), extra={"draw": "draw__pool__slug"}),
    "personal_links": Section(PersonalLink, by_holder(), without=("token",)),
    "payments": Section(Payment, by_holder()),
    "ledger": Section(Event, by_holder()),
    "webhook_deliveries": Section(
        Delivery, by_holder("event__holder"), extra={"endpoint": "endpoint__name"}
    ),
    "webhook_attempts": Section(DeliveryAttempt, by_holder("delivery__event__holder")),
    "long_actions": Section(LongAction, by_holder()),
    "api_answers": Section(StoredAnswer, _answers_about),
    "admin_history": Section(LogEntry, _history_of, without=("content_type", "object_id")),
}


def collect(key: str) -> dict[str, Any]:
    """It shows their codes, which count as seen from then on."""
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
