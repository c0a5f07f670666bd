"""What a warning is, and how a subject says that it has some."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import IntEnum, auto
from typing import Any
from urllib.parse import urlencode

from django.db.models import Model, QuerySet
from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import SafeString

from pools.models import Pool

COMMAND = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Survey:
    """What every finder is given. Those in `config/monitoring/` get more figures with it."""

    now: datetime

    @property
    def unclosed_pools(self) -> QuerySet[Pool]:
        """A sold-out drop never closes, so these can be thousands. Filter them before reading."""
        return Pool.objects.unclosed(self.now)


Finder = Callable[[Any], Iterable["Concern"]]


class Rank(IntEnum):
    """The order on the page."""

    WORKERS = auto()
    NOTHING_LEAVES = auto()
    NOTHING_ARRIVES = auto()
    NEEDS_A_DECISION = auto()
    SOME_POOLS = auto()
    MONEY = auto()


FINDERS: dict[Finder, Rank] = {}


@dataclass(frozen=True)
class Concern:
    """One warning. Its text holds no names or codes, because it is mailed.

    The key is `kind` or `kind:which`. A command in the advice goes between backticks.
    """

    key: str
    title: str
    advice: str
    # The rows that it is about, as a list in the admin and that list's filters.
    model: type[Model]
    filters: dict[str, str] = field(default_factory=dict)
    # For what a start or a restart can look like: an alert waits until it has lasted this long.
    confirm_for: timedelta = timedelta()

    @property
    def plain_advice(self) -> str:
        return COMMAND.sub(r"\1", self.advice)

    @property
    def advice_html(self) -> SafeString:
        return SafeString(COMMAND.sub(r"<code>\1</code>", escape(self.advice)))

    @property
    def permission(self) -> str:
        return f"{self.model._meta.app_label}.view_{self.model._meta.model_name}"

    @property
    def path(self) -> str:
        meta = self.model._meta
        rows = reverse(f"admin:{meta.app_label}_{meta.model_name}_changelist")
        return f"{rows}?{urlencode(self.filters)}" if self.filters else rows


def finder(rank: Rank) -> Callable[[Finder], Finder]:
    """A finder runs every few seconds, so it reads little, writes nothing and calls nobody."""

    def register(find: Finder) -> Finder:
        FINDERS[find] = rank
        return find

    return register
