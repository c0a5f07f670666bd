"""What erasure does to the links that a person came by."""

import json

from django.db.models import Value
from django.db.models.functions import Replace

from pools.locks import lock_pools
from pools.models import Holder, StoredAnswer


def forget_links(holder: Holder) -> None:
    """Their personal links stay used. A tag goes too, since an operator may put anything in it.

    The caller has locked the holder.
    """
    carrying = holder.claims.exclude(source="", ref="")
    for slug, source, ref in set(carrying.values_list("pool__slug", "source", "ref")):
        theirs = _member("ref", ref) if ref else _member("holder", holder.key)
        answers = StoredAnswer.objects.filter(body__contains=_member("pool", slug))
        answers.filter(body__contains=theirs).update(
            body=_blanked(_blanked("body", "source", source), "ref", ref)
        )
    lock_pools(set(carrying.values_list("pool", flat=True)))
    carrying.update(source="", ref="")
    holder.links.update(source="", ref="")


def _member(name: str, value: str) -> str:
    """As it stands in an answer that the API keeps for a repeat."""
    return json.dumps({name: value})[1:-1]


def _blanked(body: str | Replace, name: str, value: str) -> Replace:
    return Replace(body, Value(_member(name, value)), Value(_member(name, "")))
