"""Broadcasts: one row for each recipient under a unique key, queued a chunk at a time."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from bot import buttondata
from bot.broadcasts import audiences
from bot.broadcasts.audiences import recipients
from bot.broadcasts.models import Broadcast
from bot.models import Message
from bot.outbox import queue
from bot.posts.captions import MAX_CAPTION, check_label
from bot.telegram import markup
from pools.errors import Refused
from pools.kit import chunks, jobs
from pools.kit.bots import bot_id, of_this_bot
from pools.languages import english_name, language_to_speak
from pools.lineups.changing import find_needed
from pools.models import Holder, Pool
from pools.validators import link_flaw

State = Broadcast.State
# A chunk holds SQLite's write lock for some tens of milliseconds.
CHUNK = 1000
STARS_PER_PAID_MESSAGE = 0.1
# A time is given to the minute, and the present one still counts.
JUST_NOW = timedelta(minutes=1)
ERRORS_SHOWN = 3
SETTINGS = (
    *("translations", "photo_id", "button", "button_to"),
    *("pool", "lineup", "audience", "about_slot", "start_at", "paid"),
)
BROADCAST_CANCELLED = "The broadcast was cancelled."


def parse_text(text: str) -> markup.Text:
    """Raise ValidationError for text that Telegram would refuse."""
    try:
        return markup.parse(text)
    except markup.MarkupError as error:
        raise ValidationError(str(error)) from None


def contents_of(draft: Broadcast) -> dict[str, dict[str, Any]]:
    """What is sent, by language. The main text is under "". Raises ValidationError."""
    buttons, contents = _buttons(draft), {}
    sources = {"": draft.text} | {code: own["text"] for code, own in draft.translations.items()}
    for language, source in sources.items():
        try:
            text = replace(parse_text(source), buttons=buttons)
            if draft.photo_id and len(text.text) > MAX_CAPTION:
                raise ValidationError(
                    f"Under a photo Telegram allows {MAX_CAPTION:,} characters, and this has "
                    f"{len(text.text):,}. Shorten it, or do without the photo."
                )
        except ValidationError as error:
            which = f"The text in {english_name(language)}: " if language else ""
            raise ValidationError(which + error.messages[0]) from None
        contents[language] = text.params() | ({"photo": draft.photo_id} if draft.photo_id else {})
    return contents


def _buttons(draft: Broadcast) -> list[dict[str, str]]:
    label, target = draft.button.strip(), draft.button_to.strip()
    if not (label or target):
        return []
    if not (label and target):
        raise ValidationError("A button needs both a label and a place to lead to.")
    check_label(label)
    if any(sign in target for sign in ".:/"):
        url = target if ":" in target else f"https://{target}"
        if flaw := link_flaw(url):
            raise ValidationError(f"The button's link: {flaw}")
        return [{"text": label, "url": url}]
    try:
        found = find_needed(target)
    except Refused as refusal:
        raise ValidationError(str(refusal)) from None
    name = found.link_name if isinstance(found, Pool) else found.slug
    return [{"text": label, "callback_data": buttondata.claim(name)}]


def check_time(start_at: datetime | None) -> None:
    """A time that has passed is a slip, which would send the broadcast at once."""
    if start_at and start_at < timezone.now() - JUST_NOW:
        raise ValidationError(
            f"{timezone.localtime(start_at):%F %R %Z} has passed. "
            "Give a later time, or none to send it at once."
        )


def save_draft(key: str, text: str, actor: str, **settings: Any) -> Broadcast:
    """Create or change the draft with this key. One that has started is returned unchanged.

    `settings` are any of `SETTINGS`. Those that are left out get their defaults.
    """
    draft = Broadcast(key=key, text=text, created_by=actor, **settings)
    draft.clean_fields(exclude=["params", "totals", "last_test"])
    audiences.check(draft)
    versions = contents_of(draft)
    fields = {name: getattr(draft, name) for name in ("text", *SETTINGS)}
    fields |= {"params": versions.pop(""), "versions": versions}
    broadcast, _ = Broadcast.objects.get_or_create(
        key=key, defaults={**fields, "created_by": actor}
    )
    Broadcast.objects.filter(pk=broadcast.pk, state=State.DRAFT).update(**fields)
    return Broadcast.objects.get(pk=broadcast.pk)


def running_broadcasts(now: datetime) -> QuerySet[Broadcast]:
    started = Q(start_at=None) | Q(start_at__lte=now)
    return Broadcast.objects.filter(started, of_this_bot(), state=State.RUNNING)


def choose_versions(copies: Sequence[Message]) -> None:
    """Set each copy's `params` by the language that its recipient reads now."""
    translated = [(c, c.broadcast.versions) for c in copies if c.broadcast and c.broadcast.versions]
    holders = Holder.objects.filter(key__in=[Holder.key_of(copy.chat_id) for copy, _ in translated])
    known = {key: rest for key, *rest in holders.values_list("key", "language", "app_language")}
    for copy, offered in translated:
        language = language_to_speak(*known.get(Holder.key_of(copy.chat_id), ("", "")))
        copy.params = {"version": language} if language in offered else {}


@transaction.atomic
def send_test(broadcast: Broadcast, chat_id: int, language: str | None = None) -> Message:
    """To one chat, unpaid and outside the broadcast's own count.

    It is the version that this person would get, or that for `language`. "" is the main text.
    """
    if language is None:
        reader = Holder.objects.filter(key=Holder.key_of(chat_id)).first() or Holder()
        language = reader.reads
    # A reply cannot carry a stored photo, and a post can.
    kind = Message.Kind.POST if broadcast.photo_id else Message.Kind.REPLY
    test = Message(chat_id=chat_id, kind=kind, params=broadcast.params_in(language))
    broadcast.last_test = queue.enqueue_one(test)
    broadcast.save(update_fields=["last_test"])
    return test


def is_unstarted(broadcast: Broadcast) -> bool:
    """Whether nobody has been queued yet, because it is a draft or its time has not come."""
    return not broadcast.cursor and not broadcast.all_queued


# These return whether they changed the broadcast.


def start(broadcast: Broadcast) -> bool:
    """Send it now, or at its `start_at`."""
    return _move(broadcast, State.RUNNING, State.DRAFT, bot_id=bot_id())


def pause(broadcast: Broadcast) -> bool:
    return _move(broadcast, State.PAUSED, State.RUNNING)


def resume(broadcast: Broadcast) -> bool:
    """A paid rate that Telegram refused is tried again."""
    paid_again = {"paid": True, "paid_refused": ""} if broadcast.paid_refused else {}
    return _move(broadcast, State.RUNNING, State.PAUSED, **paid_again)


def cancel(broadcast: Broadcast) -> bool:
    """It stops at once. The sweep then cancels its rows, a chunk at a time."""
    return _move(broadcast, State.CANCELLED, State.DRAFT, State.RUNNING, State.PAUSED, State.FAILED)


@transaction.atomic
def retry(broadcast: Broadcast) -> bool:
    """Queue again the copies of an ended broadcast that failed, and so surely did not arrive."""
    failed = broadcast.messages.filter(of_this_bot(), state=Message.State.FAILED)
    if not (failed.exists() and reopen(broadcast)):
        return False
    again = {"due_at": timezone.now(), "settled_at": None, "priority": Message.Priority.BROADCAST}
    failed.update(state=Message.State.QUEUED, **again)
    return True


def reopen(broadcast: Broadcast) -> bool:
    """Let an ended broadcast run again, unless some of its copies have been pruned."""
    if not broadcast.totals or broadcast.messages.count() < sum(broadcast.totals.values()):
        return False
    return _move(broadcast, State.RUNNING, State.DONE, State.FAILED, totals={})


def _move(broadcast: Broadcast, to: str, *allowed: str, **also: object) -> bool:
    moved = Broadcast.objects.filter(pk=broadcast.pk, state__in=allowed).update(state=to, **also)
    broadcast.refresh_from_db()
    return bool(moved)


def progress(broadcast: Broadcast) -> dict[str, int]:
    """How many of its copies are in each state, including states that have none."""
    counts = dict.fromkeys(Message.State.values, 0)
    counts.update(broadcast.messages.values_list("state").annotate(Count("pk")))
    pruned = sum(counts.values()) < sum(broadcast.totals.values())
    return {**counts, **broadcast.totals} if pruned else counts


def commonest_errors(broadcast: Broadcast) -> list[tuple[str, int]]:
    """Why its copies failed, and how many for each reason."""
    failed = broadcast.messages.filter(state=Message.State.FAILED).values_list("error")
    return list(failed.annotate(count=Count("pk")).order_by("-count", "error")[:ERRORS_SHOWN])


@transaction.atomic
def queue_chunk(broadcast: Broadcast) -> int:
    """Queue the next recipients, and return how many. Returns 0 if there is nothing to do now."""
    unqueued = running_broadcasts(timezone.now()).filter(pk=broadcast.pk, all_queued=False)
    current = unqueued.select_for_update(no_key=True).first()
    if not current or current.is_early:
        return 0
    people = recipients(current)
    after_cursor = people.filter(pk__gt=current.cursor).order_by("pk")
    chunk = list(after_cursor.values_list("pk", "chat_id")[:CHUNK])
    copies = [
        Message(
            chat_id=chat_id,
            kind=Message.Kind.BROADCAST,
            broadcast=current,
            key=f"broadcast:{current.pk}:{chat_id}",
        )
        for _, chat_id in chunk
    ]
    # They are chosen again at departure. Choosing now leaves the sender few rows to rewrite.
    choose_versions(copies)
    queue.enqueue(copies)
    current.cursor = chunk[-1][0] if chunk else current.cursor
    current.all_queued = len(chunk) < CHUNK
    current.skipped = audiences.count_skipped(current) if current.all_queued else 0
    current.save(update_fields=["cursor", "all_queued", "skipped"])
    return len(chunk)


def _cancelling() -> QuerySet[Broadcast]:
    return Broadcast.objects.filter(state=State.CANCELLED, totals={})


@jobs.sweep("broadcasts", wakes_for=lambda now: [running_broadcasts(now), _cancelling()])
def advance_all() -> None:
    """One step of every broadcast that is being queued, finishing or being cancelled."""
    jobs.for_each("broadcast", [*running_broadcasts(timezone.now()), *_cancelling()], _advance)


def _advance(broadcast: Broadcast) -> None:
    if broadcast.state == State.CANCELLED:
        _cancel_chunk(broadcast)
        _close(broadcast, Broadcast.objects.all())
    # Two chunks in each sweep stay ahead of a paid broadcast's 1,000 a second.
    elif not sum(queue_chunk(broadcast) for _ in chunks.paced(range(2), urgent=True)):
        _close(broadcast, Broadcast.objects.filter(state=State.RUNNING, all_queued=True))


@transaction.atomic
def _cancel_chunk(broadcast: Broadcast) -> None:
    # It skips locked rows. A batch of people who block the bot locks their copies in another
    # order, so waiting for one could deadlock.
    free = broadcast.messages.select_for_update(no_key=True, skip_locked=True)
    queued = free.filter(state=Message.State.QUEUED).values_list("pk", flat=True)
    queue.cancel(Message.objects.filter(pk__in=list(queued[: 5 * CHUNK])), BROADCAST_CANCELLED)


@transaction.atomic
def _close(broadcast: Broadcast, allowed: QuerySet[Broadcast]) -> None:
    # Locked first, because a retry may be queuing its copies again.
    current = allowed.filter(pk=broadcast.pk).select_for_update(no_key=True).first()
    if not current or current.messages.filter(state__in=Message.PENDING).exists():
        return
    current.totals = totals = progress(current)
    if current.state == State.RUNNING:
        may_have_arrived = totals[Message.State.SENT] + totals[Message.State.UNKNOWN]
        in_vain = totals[Message.State.FAILED] and not may_have_arrived
        current.state = State.FAILED if in_vain else State.DONE
    current.save(update_fields=["state", "totals"])
