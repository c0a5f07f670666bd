"""Exporting and erasing which posts a person pressed, and which chats they joined."""

from bot.sponsors.models import Step, Turnaway, Visit
from pools.actions.erasing import TRACES, Trace
from pools.personal import SECTIONS, Section, by_holder


def _register(name: str, model: type[Step]) -> None:
    rows = model._default_manager
    SECTIONS[name] = Section(model, by_holder())
    TRACES[name] = Trace(
        lambda holder: rows.filter(holder=holder).values_list("pk", flat=True),
        lambda ids: rows.filter(pk__in=ids).delete(),
    )


_register("visits", Visit)
_register("turnaways", Turnaway)
