"""The flags of a pool's settings, made from their table."""

import re
from argparse import ArgumentParser
from collections.abc import Collection, Mapping
from typing import Any

from django.core.management import CommandError
from django.db import models

from pools.events.flags import time
from pools.fields import CHANGEABLE, EVENT, GIVEAWAY, SETTINGS, lacked_by
from pools.kit import durations
from pools.models import Pool

# By the class of a field, how its flag's value is read. Any other is text.
READING: dict[type, dict[str, Any]] = {
    models.DateTimeField: {"type": time, "metavar": "TIME"},
    models.IntegerField: {"type": int, "metavar": "N"},
}
# The settings that are lists. Their flags are repeated.
LISTS: dict[str, dict[str, Any]] = {
    "remind_seconds": {},
    "prizes": {"nargs": 2, "metavar": ("COUNT", "NAME")},
    "entry_rules": {"metavar": "RULE"},
}


def add_settings(parser: ArgumentParser, only: Collection[str] = CHANGEABLE) -> None:
    for setting in SETTINGS:
        if setting.flag and setting.name in only:
            how = _reading(Pool._meta.get_field(setting.name))
            how = how | durations.flag(setting.unit) if setting.unit else how
            parser.add_argument(setting.flag, dest=setting.name, help=setting.help, **how)


def _reading(field: Any) -> dict[str, Any]:
    if isinstance(field, models.BooleanField):
        return {"action": "store_false" if field.default else "store_true", "default": None}
    if field.name in LISTS:
        return {"action": "append", **LISTS[field.name]}
    ways = (how for cls, how in READING.items() if isinstance(field, cls))
    return next(ways, {"metavar": "TEXT"})


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: options[name] for name in CHANGEABLE if options.get(name) is not None}
    if "prizes" in given:
        given["prizes"] = [_prize(*each) for each in given["prizes"]]
    return given


def _prize(count: str, name: str) -> dict[str, Any]:
    if not re.fullmatch(r"\d{1,9}", count):
        raise CommandError(f"--prize takes how many there are, and then the name. Not “{count}”.")
    return {"name": name, "count": int(count)}


def refuse_other_kinds(given: Mapping[str, Any]) -> None:
    """The pool would refuse most of these too, but it could not name the flag that is missing."""
    kind = Pool(is_draw=given.get("is_draw", False), starts_at=given.get("starts_at")).kind.name
    if kind == GIVEAWAY and "closes_at" not in given:
        raise CommandError("--draw needs --closes, the time of the draw.")
    for setting in lacked_by(kind):
        if (
            setting.flag
            and given.get(setting.name)
            and given[setting.name] != _default(setting.name)
        ):
            needs = "needs --starts" if EVENT in setting.kinds else "needs --draw"
            fit = "does not go with --draw" if kind == GIVEAWAY else needs
            raise CommandError(f"{setting.flag} {fit}.")


def _default(name: str) -> Any:
    return getattr(Pool(), name)
