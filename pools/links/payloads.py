"""What follows `?start=` in a link: `SLUG`, `SLUG--TAG`, or a personal link's token.

A slug may have `--` in it, so a pool of the whole name comes before any other reading. The first
date of a series has two names: its slug, which is the series' too, and its `date_slug`.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import Q

from pools import queries
from pools.links.models import TOKEN, PersonalLink
from pools.models import Claim, Pool
from pools.models.claims import MAX_SOURCE

# Telegram drops a longer one, and sends a bare /start.
MAX_PAYLOAD = 64
JOINT = "--"
# It neither starts with a hyphen nor has two in a row, so a payload splits in only one way.
TAG = re.compile(r"(?!.*--)[a-z0-9_][a-z0-9_-]*")
_DATED = re.compile(r"-[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Destination(NamedTuple):
    pool: Pool
    source: str = ""
    token: str = ""


def destinations(payloads: Collection[str]) -> dict[str, Destination]:
    """For those of these payloads, in lower case, that lead to a pool."""
    tokens = {payload for payload in payloads if TOKEN.fullmatch(payload)}
    halves = {payload: split(payload) for payload in payloads if payload not in tokens}
    pools = _pools_by_name({*halves, *(slug for slug, tag in halves.values() if tag)})
    found = {}
    for payload, (slug, tag) in halves.items():
        if payload in pools:
            found[payload] = Destination(pools[payload])
        elif tag and slug in pools:
            found[payload] = Destination(pools[slug], tag)
    # Even a query that is never sent is costly to build, and most crowds have no token.
    if tokens:
        links = PersonalLink.objects.filter(token__in=tokens).select_related("pool")
        found |= {link.token: Destination(link.pool, token=link.token) for link in links}
    return found


def read_tag(text: str) -> str:
    """A tag as an operator typed it. Links ignore case."""
    tag = text.strip().lower()
    if tag and not TAG.fullmatch(tag):
        why = "Use only a-z, 0-9, _ and -, with no hyphen at the start and no two in a row."
        raise ValidationError({"source": why})
    if len(tag) > MAX_SOURCE:
        raise ValidationError({"source": f"Use at most {MAX_SOURCE} characters."})
    return tag


def tagged(pool: Pool, source: str, *, for_series: bool = False) -> str:
    """The payload of a campaign's link to the pool itself, or else to its series."""
    name = pool.series.slug if for_series and pool.series else pool.link_name
    if not (tag := read_tag(source)):
        return name
    payload = f"{name}{JOINT}{tag}"
    if len(payload) > MAX_PAYLOAD:
        room = MAX_PAYLOAD - len(name + JOINT)
        why = f"A link has {MAX_PAYLOAD} characters, so this pool's tags can have {room}."
        raise ValidationError({"source": why})
    if _pools_by_name([payload]):
        raise ValidationError({"source": f"That would be the link of the pool {payload}."})
    return payload


def refuse_if_a_link(slug: str) -> None:
    """A new pool of this name would take over a campaign's link that people have used."""
    name, tag = split(slug)
    linked = Q(pool__slug=name) | Q(pool__date_slug=name) | Q(pool__series__slug=name)
    if tag and Claim.objects.filter(linked, source=tag).exists():
        raise ValidationError({"slug": f"{slug} is the link of {name} with the tag {tag}."})


def _pools_by_name(names: Collection[str]) -> dict[str, Pool]:
    found = {pool.slug: pool for pool in queries.pools_named(names)}
    # Only a name with a day in it can be a first date's, which spares other crowds the query.
    if dated := [name for name in names if name not in found and _DATED.search(name)]:
        firsts = Pool.objects.filter(date_slug__in=dated).exclude(date_slug="")
        found |= {pool.date_slug: pool for pool in firsts}
    return found


def split(payload: str) -> tuple[str, str]:
    slug, _, tag = payload.rpartition(JOINT)
    is_tagged = slug and len(payload) <= MAX_PAYLOAD and TAG.fullmatch(tag)
    return (slug, tag) if is_tagged else (payload, "")
