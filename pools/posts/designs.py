"""Changing how a pool's post looks. Bad values raise ValidationError, by field."""

from collections.abc import Collection, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from pools import fields, gateway
from pools.books import open_books
from pools.models import Event, Pool
from pools.posts.models import Photo, PostDesign

# The attributes of a design, and what the ledger calls each.
PARTS = {
    "photo_id": "photo",
    "text": "post text",
    "button": "button",
    "no_buttons": "link alone",
    "lists_guests": "guest list",
}
IN_THE_POST = fields.names(lambda setting: setting.in_post)
OWN_TEXT = (
    "The post has a text of its own, so it does not show the new description. "
    "Change that text, or empty it, on the pool's Post page."
)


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
            # Recording the event also makes the sweep edit the pool's posts.
            books.record(Event.Kind.CHANGED, ", ".join(PARTS[name] for name in changed))
    return design


def check(pool: Pool, design: PostDesign) -> None:
    design.clean_fields(exclude=["pool", "photo"])
    if design.photo_id and not Photo.objects.filter(pk=design.photo_id).exists():
        raise ValidationError({"photo": "Dibs no longer has this photo. Choose its file again."})
    gateway.bot.check_design(pool, design)


def check_after_change(pool: Pool, changed: Sequence[str]) -> None:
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
    return gateway.bot.explain_design(pool, design_of(pool))


def hints_on_change(pool: Pool, changed: Collection[str]) -> list[str]:
    """What to tell an operator who has changed these settings and expects the post to follow."""
    if "description" in changed and design_of(pool).text:
        return [OWN_TEXT]
    return []


def copy_design(original: Pool, copy: Pool) -> None:
    PostDesign.objects.filter(pk=copy.pk).delete()
    if design := PostDesign.objects.filter(pk=original.pk).first():
        PostDesign.objects.create(pool=copy, **{name: getattr(design, name) for name in PARTS})
