"""Noting how updates come in, and judging from the notes whether they can.

Every judgement waits for its evidence to last, because a start or a restart gives the same signs
for a few seconds.
"""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from bot.identity import bot_id, profile
from bot.models import Reception, SeenUpdate

# Time for a poller to restart, or for a deployment that is starting to register its webhook.
GRACE = timedelta(seconds=12)
# A worker looks at the bot's webhook every three seconds. After a gap longer than this, nothing is
# known of the time in between.
LONGEST_GAP = timedelta(seconds=8)
# A dropped connection fails one or two looks, so a shorter failure is not worth a warning.
BLIP = timedelta(seconds=8)
# Two pollers overlap for less than this when one replaces the other.
HANDOVER = timedelta(seconds=6)
# Bot libraries wait up to 30 s before they poll again after an error.
RIVAL_GONE = timedelta(seconds=45)
# Telegram tries a failing webhook again within two minutes, and a try can hang for one more.
LONGEST_RETRY = timedelta(minutes=3)


def current() -> Reception:
    return Reception.objects.filter(pk=bot_id()).first() or Reception(pk=bot_id())


def note_look(*, has_webhook: bool) -> None:
    now, was = timezone.now(), current()
    if has_webhook:
        _store(looked_at=now, unanswered_since=None, webhook_at=now, no_webhook_since=None)
    else:
        # While Dibs polls, looks are a minute apart, so a poll counts as one.
        seen = [at for at in (was.looked_at, was.polled_at) if at]
        unbroken = seen and now - max(seen) < LONGEST_GAP
        since = was.no_webhook_since if unbroken or has_no_way_in(was) else None
        _store(looked_at=now, unanswered_since=None, no_webhook_since=since or now)


def note_unanswered_look(*, may_pass: bool) -> None:
    since = current().unanswered_since or timezone.now()
    _store(unanswered_since=since if may_pass else min(since, timezone.now() - BLIP))


def note_polling() -> None:
    _store(polled_at=timezone.now())


def note_rival() -> None:
    now, was = timezone.now(), current()
    goes_on = was.rival_at and now - was.rival_at < RIVAL_GONE
    _store(rival_at=now, rival_since=was.rival_since if goes_on else now)


def has_no_way_in(notes: Reception) -> bool:
    """This is judged as of the last look, so a time when all of Dibs was stopped does not count."""
    if not (notes.no_webhook_since and notes.looked_at):
        return False
    since = max(notes.no_webhook_since, notes.polled_at or notes.no_webhook_since)
    return notes.looked_at - since >= GRACE


def last_came_by_webhook(notes: Reception) -> bool:
    return bool(notes.webhook_at and (not notes.polled_at or notes.polled_at < notes.webhook_at))


def has_rival(notes: Reception, now: datetime) -> bool:
    if not (notes.rival_since and notes.rival_at):
        return False
    return notes.rival_at - notes.rival_since >= HANDOVER and now - notes.rival_at < RIVAL_GONE


def may_be_a_blip(notes: Reception, now: datetime) -> bool:
    return bool(notes.unanswered_since and now - notes.unanswered_since < BLIP)


def _store(**fields: datetime | None) -> None:
    Reception.objects.update_or_create(pk=bot_id(), defaults=fields)


def expects_webhooks() -> bool:
    """Whether updates come to the web server. If they are polled for, it says nothing of them."""
    notes = current()
    return not notes.polled_at or last_came_by_webhook(notes)


def deliveries_fail() -> bool:
    """Whether updates wait at Telegram because it cannot reach the web server.

    That is the only sign of a broken proxy or certificate in front of a healthy server.
    """
    webhook = profile().webhook
    failed_at = datetime.fromtimestamp(webhook.get("last_error_date", 0), UTC)
    if not webhook.get("pending_update_count") or timezone.now() - failed_at > LONGEST_RETRY:
        return False
    return not SeenUpdate.objects.filter(received_at__gte=failed_at).exists()
