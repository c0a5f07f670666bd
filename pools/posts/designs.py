"""Changing how a pool's post looks. Bad values raise ValidationError, by field."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal

from pools.books import open_books
from pools.events.terms import for_one_date
from pools.models import Event, Pool
from pools.posts.models import Photo, PostDesign

# By attribute, what the ledger calls it.
PARTS = {"photo_id": "photo", "text": "post text", "button": "button", "lists_guests": "guest list"}
# The pool's own fields that can make its post longer.
IN_THE_POST = {
    *("title", "description", "translations", "language"),
    *("price_stars", "opens_at", "closes_at", "time_zone", "waitlist", "is_draw", "show_winners"),
    *("starts_at", "ends_at", "place", "cancel_until"),
}

# Sent with a `pool` and its `design` before they are saved. Whoever words the post raises
# ValidationError if Telegram would not take it.
checking = Signal()
# Sent with a `pool` and its saved `design`. Receivers return what an operator should be told.
explaining = Signal()


def design_of(pool: Pool) -> PostDesign:
    return PostDesign.objects.filter(pk=pool.pk).first() or PostDesign(pool_id=pool.pk)


@transaction.atomic
def change_design(pool: Pool, actor: str, **changes: Any) -> PostDesign:
    """Write only the given parts. `photo_id` is from `photos.store`, or None for no photo."""
    with open_books(pool.pk, actor) as books:
        design = design_of(pool)
        changed = [name for name, value in changes.items() if getattr(design, name) != value]
        for name in changed:
            setattr(design, name, changes[name])
        if changed:
            check(books.pool, design)
            design.save()
            # The event is also what has the pool's posts edited.
            books.record(Event.Kind.CHANGED, ", ".join(PARTS[name] for name in changed))
    return design


def check(pool: Pool, design: PostDesign) -> None:
    design.clean_fields(exclude=["pool", "photo"])
    if design.photo_id and not Photo.objects.filter(pk=design.photo_id).exists():
        raise ValidationError({"photo": "Dibs no longer has this photo. Choose its file again."})
    checking.send(PostDesign, pool=pool, design=design)


def check_after_change(pool: Pool, changed: list[str]) -> None:
    """A longer title or description must still fit under the pool's photo."""
    blamed = [name for name in changed if name in IN_THE_POST]
    if blamed and (design := design_of(pool)).photo_id:
        try:
            check(pool, design)
        except ValidationError as error:
            field = "description" if "description" in blamed else blamed[0]
            raise ValidationError({field: error.messages}) from None


def notes_on(pool: Pool) -> list[str]:
    """What the pool's posts will not show as it was saved, and why."""
    answers = explaining.send(PostDesign, pool=pool, design=design_of(pool))
    return [note for _, notes in answers for note in notes or ()] + for_one_date(pool)


def copy_design(original: Pool, copy: Pool) -> None:
    PostDesign.objects.filter(pk=copy.pk).delete()
    if design := PostDesign.objects.filter(pk=original.pk).first():
        PostDesign.objects.create(pool=copy, **{name: getattr(design, name) for name in PARTS})
