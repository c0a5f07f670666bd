"""Making, changing, copying and calling off pools.

Bad values raise Django's ValidationError, by field. A change that the pool's state forbids
raises Refused.
"""

from collections.abc import Sequence
from copy import copy as shallow_copy
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q

from pools import gateway, stock
from pools.actions import calling_off, running
from pools.books import open_books
from pools.errors import Refused
from pools.fields import CHANGEABLE, COPIED, SCHEDULE, TIMES
from pools.kit.localtime import in_zone, on_wall_clock
from pools.models import Event, Pool, required
from pools.models.pools import TIME_TO_TRANSFER
from pools.subjects import SUBJECTS

CAPACITY_FOLLOWS_STOCK = "The capacity of a pool with codes follows its stock of codes."


def find_pool(slug: str) -> Pool:
    named = Q(slug=slug.lower()) | (Q(date_slug=slug.lower()) & ~Q(date_slug=""))
    if pool := Pool.objects.filter(named).first():
        return pool
    raise Refused(f"There is no pool named {slug}.")


@transaction.atomic
def create_pool(slug: str, actor: str, codes: Sequence[str] = (), **fields: Any) -> Pool:
    if fields.get("price"):
        fields.setdefault("hold_seconds", TIME_TO_TRANSFER)
    pool = Pool(slug=slug.lower(), **fields)
    pool.title = pool.title or slug
    pool.uses_codes = pool.uses_codes or bool(codes and not pool.prizes)
    if pool.uses_codes and pool.capacity:
        raise ValidationError({"capacity": CAPACITY_FOLLOWS_STOCK})
    pool.full_clean(validate_unique=False, validate_constraints=False)
    for subject in SUBJECTS:
        subject.check_new(pool)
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
        before = shallow_copy(pool)
        for subject in SUBJECTS:
            changes = subject.complete(pool, changes)
        capacity = changes.pop("capacity", pool.capacity)
        changed = [name for name, value in changes.items() if getattr(pool, name) != value]
        resumes = changes.get("paused") is False
        if resumes or SCHEDULE.intersection(changed) or capacity != pool.capacity:
            pool.refuse_if_called_off()
        for name in changed:
            setattr(pool, name, changes[name])
        _check_change(before, pool, changed, capacity)
        # Cleaning moves a chat up when the one before it has gone.
        moved = required.FIELDS if set(changed).intersection(required.FIELDS) else ()
        pool.save(update_fields={*changed, *moved})
        for subject in SUBJECTS:
            subject.after_change(books, changed, before)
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


def _check_change(before: Pool, pool: Pool, changed: Sequence[str], capacity: int) -> None:
    flaws: dict[str, Any] = {}
    try:
        pool.full_clean(validate_unique=False, validate_constraints=False)
    except ValidationError as error:
        flaws = error.error_dict
    # The books set the capacity later, so only a copy has the new one yet.
    after = shallow_copy(pool)
    after.capacity = capacity
    if "more_chats" in flaws:
        after.require(before.requirements)
    # That a setting cannot change matters more than what is wrong with its new value.
    if flaws := before.kind.flaws_of_change(after) or flaws:
        raise ValidationError(flaws)
    for subject in SUBJECTS:
        subject.check_change(pool, changed)


@transaction.atomic
def copy_pool(pool: Pool, slug: str, actor: str, days_later: int = 7) -> Pool:
    """A pool like this one, at the same local times some days on, with no claims or codes."""
    fields = {name: getattr(pool, name) for name in COPIED}
    for name, wall in planned_times(pool).items():
        fields[name] = in_zone(wall + timedelta(days=days_later), pool.zone)
    if pool.uses_codes:
        fields["capacity"] = 0
    copy = create_pool(slug, actor, **fields)
    copy_belongings(pool, copy)
    return copy


def planned_times(pool: Pool) -> dict[str, datetime]:
    """The times that a copy is counted from, on the pool's own clock."""
    times = {name: getattr(pool, name) for name in TIMES}
    times["closes_at"] = pool.planned_close or pool.closes_at
    return {name: on_wall_clock(at, pool.zone) for name, at in times.items() if at}


def copy_belongings(original: Pool, copy: Pool) -> None:
    """Copy what lies outside a pool's row, in place of what `copy` has."""
    for subject in SUBJECTS:
        subject.copy(original, copy)
    gateway.bot.copy_words(original, copy)


def call_off(pool: Pool, actor: str) -> int:
    """Shut a pool for good, and wait until its claims have ended. Returns how many were left."""
    action = calling_off.start(pool, actor)
    before = action.done
    return running.finish(action).done - before
