"""Exporting and erasing the answers that the API keeps for repeated requests."""

import json
from collections.abc import Sequence

from django.db.models import Q

from pools.actions.erasing import TRACES, Trace
from pools.models import StoredAnswer
from pools.personal import SECTIONS, Section

# The fields that erasure empties, each with the value that the API gives for an empty one.
EMPTY: dict[str, object] = {
    **dict.fromkeys(("source", "ref", "note", "language", "app_language"), ""),
    "answers": {},
    "metadata": None,
}


def answers_with(**fields: str) -> list[int]:
    """The ids of the stored answers that show all these values."""
    found = StoredAnswer.objects.all()
    for name, value in fields.items():
        found = found.filter(body__contains=json.dumps({name: value})[1:-1])
    # The search also matches nested objects and, on SQLite, other letter cases.
    bodies = ((pk, json.loads(body)) for pk, body in found.values_list("pk", "body"))
    return [pk for pk, body in bodies if fields.items() <= body.items()]


def blank_answers(ids: Sequence[int]) -> None:
    for stored in StoredAnswer.objects.filter(pk__in=ids):
        body = json.loads(stored.body)
        body |= {name: EMPTY[name] for name in EMPTY.keys() & body.keys()}
        stored.body = json.dumps(body)
        stored.save(update_fields=["body"])


SECTIONS["api_answers"] = Section(
    StoredAnswer, lambda person: Q(pk__in=answers_with(holder=person.key))
)
TRACES["api reply"] = Trace(lambda holder: answers_with(holder=holder.key), blank_answers)
