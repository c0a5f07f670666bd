"""Making, changing, copying and calling off pools.

Bad values raise Django's ValidationError, by field. A change that the pool's state forbids
raises Refused.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.dispatch import Signal

from pools import stock
from pools.actions import calling_off, running
from pools.books import open_books
from pools.draws import rules
from pools.errors import Refused
from pools.events import revising
from pools.events.times import TIMES
from pools.kit.localtime import in_zone, on_wall_clock
from pools.links.payloads import refuse_if_a_link
from pools.models import Event, Pool, required
from pools.posts import designs

# What an operator may change. Links and buttons carry the slug, so it stays as it is.
CHANGEABLE = (
    *("title", "description", "capacity", "time_zone", "opens_at", "closes_at", "paused", "listed"),
    *("waitlist", "offer_seconds", *required.FIELDS),
    *("price_stars", "hold_seconds", "buyer_may_cancel", "win_message", "questions"),
    *("language", "translations", "max_party", "personal_only"),
    *("is_draw", "exclude_winners_days", "collect_seconds", "show_winners"),
    *("starts_at", "ends_at", "place", "remind_seconds", "cancel_until"),
)
# What a copy takes over from its original.
COPIED = (
    *("title", "description", "capacity", "uses_codes", "time_zone", "opens_at", "closes_at"),
    *("listed", "waitlist", "offer_seconds", *required.FIELDS),
    *("price_stars", "hold_seconds", "buyer_may_cancel", "win_message", "questions"),
    *("language", "translations", "max_party", "personal_only"),
    *("is_draw", "exclude_winners_days", "collect_seconds", "show_winners"),
    *("starts_at", "ends_at", "place", "remind_seconds", "cancel_until"),
)
# What a pool that is called off keeps for good.
SCHEDULE = {"time_zone", *TIMES, "paused"}
CAPACITY_FOLLOWS_STOCK = "The capacity of a pool with codes follows its stock of codes."

# Sent inside the transaction with `original` and `copy`, for what other apps keep of a pool.
# A receiver replaces what `copy` has: it may be a later date of a series.
copied = Signal()


def find_pool(slug: str) -> Pool:
    if pool := Pool.objects.filter(slug=slug.lower()).first():
        return pool
    raise Refused(f"There is no pool named {slug}.")


@transaction.atomic
def create_pool(slug: str, actor: str, codes: Sequence[str] = (), **fields: Any) -> Pool:
    pool = Pool(slug=slug.lower(), **fields)
    pool.title = pool.title or slug
    pool.uses_codes = pool.uses_codes or bool(codes)
    if pool.uses_codes and pool.capacity:
        raise ValidationError({"capacity": CAPACITY_FOLLOWS_STOCK})
    pool.full_clean(validate_unique=False, validate_constraints=False)
    refuse_if_a_link(pool.slug)
    pool.remaining = pool.capacity
    try:
        pool.save()
    except IntegrityError:
        raise ValidationError({"slug": f"A pool named {pool.slug} already exists."}) from None
    with open_books(pool.pk, actor) as books:
        books.record(Event.Kind.CREATED, capacity_change=pool.capacity)
    if codes:
        stock.add_codes(pool, codes, actor)
        pool.refresh_from_db()
    return pool


@transaction.atomic
def change_pool(pool: Pool, actor: str, **changes: Any) -> Pool:
    """Write only the given fields, so that claims made since `pool` was read still count."""
    if fixed := set(changes) - set(CHANGEABLE):
        raise ValidationError(dict.fromkeys(sorted(fixed), "This cannot be changed."))
    with open_books(pool.pk, actor) as books:
        pool = books.pool
        rules.refuse_changes(pool, changes)
        revising.refuse_changes(pool, changes)
        capacity = changes.pop("capacity", pool.capacity)
        changed = [name for name, value in changes.items() if getattr(pool, name) != value]
        resumes = changes.get("paused") is False
        if resumes or SCHEDULE.intersection(changed) or capacity != pool.capacity:
            pool.refuse_if_called_off()
        chats = pool.required_chats
        for name in changed:
            setattr(pool, name, changes[name])
        pool.full_clean(validate_unique=False, validate_constraints=False)
        rules.refuse_new_chats(pool, chats)
        designs.check_after_change(pool, changed)
        # Cleaning moves a chat up when the one before it has gone.
        moved = required.FIELDS if set(changed).intersection(required.FIELDS) else ()
        pool.save(update_fields={*changed, *moved})
        revising.note_changes(books, changed)
        if "paused" in changed:
            changed[changed.index("paused")] = "paused" if pool.paused else "resumed"
            books.slots_came_free = True
            if pool.stock_in_doubt and not pool.paused:
                pool.stock_in_doubt = False
                pool.save(update_fields=["stock_in_doubt"])
        if changed:
            books.record(Event.Kind.CHANGED, ", ".join(changed))
        if capacity != pool.capacity:
            if pool.uses_codes:
                raise Refused(CAPACITY_FOLLOWS_STOCK)
            books.resize(capacity - pool.capacity)
    return pool


@transaction.atomic
def copy_pool(pool: Pool, slug: str, actor: str, days_later: int = 7) -> Pool:
    """A pool like this one, at the same local times some days on, with no claims or codes."""
    fields = {name: getattr(pool, name) for name in COPIED}
    for name in TIMES:
        if fields[name]:
            later = on_wall_clock(fields[name], pool.zone) + timedelta(days=days_later)
            fields[name] = in_zone(later, pool.zone)
    if pool.uses_codes:
        fields["capacity"] = 0
    copy = create_pool(slug, actor, **fields)
    copy_belongings(pool, copy)
    return copy


def copy_belongings(original: Pool, copy: Pool) -> None:
    """What lies outside a pool's row, in place of what `copy` has."""
    designs.copy_design(original, copy)
    copied.send(Pool, original=original, copy=copy)


def call_off(pool: Pool, actor: str) -> int:
    """Shut a pool for good, and wait until its claims have ended. Returns how many were left."""
    action = calling_off.start(pool, actor)
    before = action.done
    return running.finish(action).done - before
