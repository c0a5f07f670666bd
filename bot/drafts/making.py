"""From a draft to a pool, by the functions that the admin's form calls."""

from itertools import count, islice
from textwrap import shorten
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.text import slugify

from bot.drafts import texts as words
from bot.drafts.flow import CHANGE
from bot.drafts.sitting import Sitting
from bot.drafts.steps import STEPS
from bot.operators.access import actor_of
from bot.posts.captions import MAX_CAPTION, longest_caption
from pools import fields, stock
from pools.lifecycle import create_pool
from pools.models import Pool, required
from pools.posts.designs import change_design
from pools.posts.models import PostDesign

# This leaves room in a link for a number and for a campaign's tag.
LONGEST_SLUG = 24
SLUGS_TRIED = 10
# The steps that set a field of another name.
STEP_OF = {"description": "post", "text": "post", "photo": "post", "prizes": "capacity"}


def make_pool(sitting: Sitting, **more: Any) -> Pool:
    """Call it in a transaction. It raises `Again` with the step whose answer will not do."""
    draft, actor = sitting.draft, actor_of(sitting.user)
    _check_times(sitting)
    try:
        pool = _create(sitting, _settings_of(sitting) | more)
        if draft.codes and not stock.add_codes(pool, draft.codes, actor).added:
            raise sitting.again(words.CODES_TAKEN, "codes", count=len(draft.codes))
        pool.refresh_from_db()
        design = {"text": draft.notes.get("text", ""), "photo_id": draft.photo_id}
        excess = longest_caption(pool, PostDesign(pool=pool, **design)) - MAX_CAPTION
        if draft.photo_id and excess > 0:
            raise sitting.again(words.TOO_LONG_FOR_A_PHOTO, "post", count=excess)
        change_design(pool, actor, **design)
    except ValidationError as error:
        field = next(iter(getattr(error, "error_dict", ())), "")
        step = STEP_OF.get(field, field if field in STEPS else CHANGE)
        raise sitting.again(words.WILL_NOT_DO, step, reason=" ".join(error.messages)) from None
    return pool


def _check_times(sitting: Sitting) -> None:
    """A draft can lie for days."""
    times = {name: at for name in fields.TIMES if (at := sitting.draft.time(name))}
    for name, at in times.items():
        if at <= timezone.now():
            raise sitting.again(words.TIME_PASSED, name, time=at)
    opening = times.pop("opens_at", None)
    if opening and times and opening >= (end := min(times.values())):
        raise sitting.again(words.OPENS_TOO_LATE, "opens_at", time=end)


def _settings_of(sitting: Sitting) -> dict[str, Any]:
    draft = sitting.draft
    # Unless the bot has been given a language, the post is taken to be in the operator's.
    language = sitting.holder.reads if settings.DIBS_LANGUAGE == "en" else ""
    values = {"language": "" if language == settings.DIBS_LANGUAGE else language, **draft.settings}
    values |= {name: draft.time(name) for name in fields.TIMES if name in values}
    values |= {"is_draw": draft.kind == fields.GIVEAWAY, "time_zone": sitting.zone.key}
    chats = (required.Requirement(str(chat["id"])) for chat in draft.chats("required_chat"))
    return values | required.as_fields(chats)


def _create(sitting: Sitting, values: dict[str, Any]) -> Pool:
    """The short name comes from the title. Lineups and series have such names too."""
    name = slugify(shorten(values["title"], LONGEST_SLUG, placeholder=""))[:LONGEST_SLUG].strip(
        "-_"
    )
    name = name if len(name) > 2 and not name.isdecimal() else sitting.draft.kind
    taken = set(Pool.objects.filter(slug__startswith=name).values_list("slug", flat=True))
    slugs = (f"{name}-{number}" if number > 1 else name for number in count(1))
    *earlier, last = islice((slug for slug in slugs if slug not in taken), SLUGS_TRIED)
    for slug in earlier:
        try:
            return create_pool(slug, actor_of(sitting.user), **values)
        except ValidationError as error:
            if "slug" not in getattr(error, "error_dict", ()):
                raise
    return create_pool(last, actor_of(sitting.user), **values)
