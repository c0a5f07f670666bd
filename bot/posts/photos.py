"""The photo that a post shows. An edit can add or change one, and nothing can take it off."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from bot.models import Message
from bot.posts import layouts
from bot.posts.captions import MAX_CAPTION, longest_caption, post_as_sent
from bot.posts.models import Post
from bot.posts.status import Status, status_of, with_messages
from pools.models import Lineup, Pool
from pools.posts.designs import design_of
from pools.posts.models import Photo, PostDesign

# This stands for a photo that Dibs has no record of, as can happen after a restore.
SOME_PHOTO = ""
# A photo is stored when it is chosen, and the operator has this long to save the form.
KEEP_UNUSED = timedelta(days=1)
_EDITED = (Status.LIVE, Status.UNPROVED, Status.EDIT_REFUSED)


def new_post(post: Post) -> dict[str, Any]:
    if isinstance(subject := post.subject, Lineup):
        return layouts.lineup_post(subject).params()
    design = design_of(subject)
    return _content(subject, design, design.photo_id, post.in_group)


def edited_post(post: Post) -> dict[str, Any]:
    if not post.pool:
        return new_post(post)
    design, shown = design_of(post.pool), shown_photo(post)
    photo = design.photo_id or shown
    content = _content(post.pool, design, photo, post.in_group)
    return content | ({"photo_before": shown} if photo != shown else {})


def _content(pool: Pool, design: PostDesign, photo: str | None, in_group: bool) -> dict[str, Any]:
    params = post_as_sent(pool, design, under_photo=photo is not None, in_group=in_group).params()
    return params if photo is None else params | {"photo": photo}


def shown_photo(post: Post) -> str | None:
    """The digest of the photo that the post has in Telegram, or None if it has none."""
    if not (last := post.last_edit or post.message):
        return None
    photo: str | None = last.params.get("photo")
    if last.state == Message.State.SENT:
        return photo
    # These refusals of an edit say what kind of message Telegram really has.
    if "no text in the message" in last.error:
        return SOME_PHOTO
    if "no caption in the message" in last.error:
        return None
    before: str | None = last.params.get("photo_before", photo)
    return before


def explain_design(pool: Pool, design: PostDesign) -> list[str]:
    posts = with_messages(pool.posts.order_by("pk"))
    pictured = [p for p in posts if status_of(p) in _EDITED and shown_photo(p) is not None]
    notes = []
    if pictured and not design.photo_id:
        places = ", ".join(dict.fromkeys(post.place for post in pictured))
        notes.append(
            f"Telegram cannot take a photo off a post, so it stays in {places}. To be rid of it, "
            "delete that post in Telegram and announce the pool again."
        )
    if (pictured or design.photo_id) and longest_caption(pool, design) > MAX_CAPTION:
        notes.append(
            f"Under a photo, the post is cut wherever it passes {MAX_CAPTION:,} characters."
        )
    if design.lists_guests and pool.is_draw:
        notes.append("A giveaway's post lists nobody as coming. It can name its winners.")
    return notes


@transaction.atomic
def prune() -> None:
    """Delete the photos that no pool has and no post shows or waits to show."""
    unused = Photo.objects.filter(designs=None, series=None, broadcasts=None, drafts=None)
    unused = unused.filter(stored_at__lt=timezone.now() - KEEP_UNUSED)
    if unused.exists():
        named = Post.objects.values_list("message__params__photo", "last_edit__params__photo")
        shown = {digest for pair in named for digest in pair if digest}
        unused.exclude(pk__in=shown).only("pk").delete()
