"""Telling operators what they have chosen to hear of.

A claim does nothing for this. A job counts the feed's events afterwards, and waits for a pause in
them, so that a crowd makes one summary.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from bot import buttondata
from bot.claims.tidying import tidy_pressed
from bot.models import Message
from bot.operators import access, cards, linking
from bot.operators import texts as words
from bot.operators.models import OperatorLink, Preferences
from bot.outbox.queue import enqueue
from bot.telegram.markup import Text
from bot.turns import Response, Turn, quietly
from bot.words.values import Html
from bot.words.voice import Voice
from pools.feed import positions
from pools.kit import chunks, jobs, rush
from pools.models import Event, Holder, Pool, Reason
from pools.queries import CHUNK

Topic, Kind = Preferences.Topic, Event.Kind

# A summary goes once nothing has been added to it for this long,
QUIET = timedelta(seconds=5)
# or else when its first event is this old,
LONGEST_WAIT = timedelta(minutes=10)
# but never sooner than this after the last one.
SHORTEST_GAP = timedelta(minutes=1)
MAX_POOLS = 10

_FIRST_COME = Q(pool__is_draw=False)
_NO_NEWS = Q(reason__in=[Reason.APPROVED, Reason.OPERATOR, Reason.SWITCHED])
EVENTS: dict[str, Q] = {
    Topic.APPLICATION: Q(kind=Kind.APPLIED),
    Topic.BOOKING: Q(_FIRST_COME, ~_NO_NEWS, kind=Kind.GRANTED),
    Topic.SOLD_OUT: Q(_FIRST_COME, taken_change__gt=0),
    Topic.RESULT: Q(kind=Kind.DRAWN),
}
LABELS = {
    Topic.APPLICATION: words.TOPIC_APPLICATION,
    Topic.BOOKING: words.TOPIC_BOOKING,
    Topic.SOLD_OUT: words.TOPIC_SOLD_OUT,
    Topic.RESULT: words.TOPIC_RESULT,
    Topic.MESSAGE: words.TOPIC_MESSAGE,
}


def topics_for(user: User) -> list[Preferences.Topic]:
    return [topic for topic in Topic if topic != Topic.MESSAGE or access.may(user, "listen")]


def choose(user: User, topics: Collection[str]) -> None:
    """They hear of nothing that happened before they had chosen anything."""
    chosen: dict[str, object] = {"topics": [t.value for t in topics_for(user) if t in topics]}
    is_counted = not EVENTS.keys().isdisjoint(topics)
    if not is_counted or Preferences.of(user).last_event is None:
        chosen |= {"chosen_at": timezone.now(), "cursor": None, "untold": {}, "untold_since": None}
        chosen["last_event"] = 0 if is_counted else None
    Preferences.objects.update_or_create(user=user, defaults=chosen)


def listeners(topics: Collection[str]) -> Iterator[tuple[User, Holder]]:
    """The linked operators who have chosen any of these."""
    chosen = Preferences.objects.values_list("pk", "topics")
    users = [pk for pk, own in chosen if not set(own).isdisjoint(topics)]
    for link in OperatorLink.objects.filter(user__in=users).select_related(
        "user__access", "holder"
    ):
        if link.holder and linking.is_current(link) and access.may(link.user, "counts"):
            yield link.user, link.holder


def show_choices(turn: Turn, user: User) -> Response:
    """For /notices and for its buttons, each of which says whether it switches on or off."""
    switch, _, topic = turn.request.slug.partition("-")
    topics = set(Preferences.of(user).topics)
    if turn.request.is_press:
        choose(user, topics | {topic} if switch == "on" else topics - {topic})
        topics = set(Preferences.of(user).topics)
        tidy_pressed(turn.request)
    buttons = [
        {
            "text": f"{'✅' if each in topics else '⬜'} {turn.voice.plain(LABELS[each])}",
            "callback_data": buttondata.notice(each, wanted=each not in topics),
        }
        for each in topics_for(user)
    ]
    card = turn.voice.message(words.WHICH_NOTICES, buttons)
    return Response("operator: notices", [turn.reply(card.params())], quietly(turn))


def _with_news(now: datetime) -> list[QuerySet[Preferences]]:
    newer = Exists(Event.objects.filter(pk__gt=OuterRef("last_event")))
    return [Preferences.objects.filter(newer), Preferences.objects.exclude(untold_since=None)]


@jobs.chore("notices", every=3, needs_token=True, wakes_for=_with_news)
def tell_listeners() -> None:
    counted = Preferences.objects.exclude(last_event=None)
    if rush.is_on() or not counted:
        return
    readers, last = dict(listeners(EVENTS)), Event.objects.aggregate(id=Max("pk", default=0))["id"]
    for own in counted:
        chunks.run(partial(_count_some, own.user))
        counted.filter(pk=own.pk).exclude(last_event=last).update(last_event=last)
        _tell_if_due(own.user, readers.get(own.user))


def _count_some(user: User) -> bool:
    positions.advance()
    if unbegun := Preferences.objects.filter(user=user, cursor=None).first():
        start = positions.cursor_before(unbegun.chosen_at)
        Preferences.objects.filter(user=user, cursor=None).update(cursor=start)
    with transaction.atomic():
        own = Preferences.objects.select_for_update(no_key=True).get(user=user)
        if own.cursor is None or not (places := positions.after(own.cursor, CHUNK)):
            return False
        events, now = (
            Event.objects.filter(pk__in=[each.event_id for each in places]),
            timezone.now(),
        )
        events = events.filter(at__gte=own.chosen_at)
        counts = {topic: Count("pk", filter=EVENTS[topic]) for topic in EVENTS.keys() & own.topics}
        for row in events.exclude(pool=None).values("pool").annotate(**counts).order_by():
            key = str(row.pop("pool"))
            if found := +Counter(row):
                own.untold[key] = dict(Counter(own.untold.get(key, {})) + found)
                own.untold_since, own.grew_at = own.untold_since or now, now
        own.cursor = places[-1].position
        own.save()
    return True


def _is_due(own: Preferences, now: datetime) -> bool:
    if not (own.untold and own.untold_since and own.grew_at):
        return False
    is_ripe = own.grew_at + QUIET <= now or own.untold_since + LONGEST_WAIT <= now
    return is_ripe and not (own.told_at and now < own.told_at + SHORTEST_GAP)


@transaction.atomic
def _tell_if_due(user: User, holder: Holder | None) -> None:
    """What is due while they have no link, or no role, is dropped."""
    own = Preferences.objects.select_for_update(no_key=True).get(user=user)
    if not _is_due(own, now := timezone.now()):
        return
    pools = Pool.objects.filter(pk__in=sorted(own.untold, key=int)[:MAX_POOLS]).order_by("pk")
    counts = {pool: own.untold.pop(str(pool.pk)) for pool in pools}
    if holder and (summary := _summary(Voice.to(holder), counts)):
        chat_id = holder.telegram_id or 0
        enqueue([Message(chat_id=chat_id, kind=Message.Kind.NOTICE, params=summary.params())])
        own.told_at = now
    own.untold_since = own.untold_since if own.untold else None
    own.save()


def _summary(voice: Voice, counts: dict[Pool, dict[str, int]]) -> Text | None:
    news = {pool: _lines(voice.about(pool), pool, own) for pool, own in counts.items()}
    if not (pools := [pool for pool in news if news[pool]]):
        return None
    titled = (
        [Html(f"<b>{voice.about(pool).show('title', {})}</b>"), *news[pool]] for pool in pools
    )
    paragraphs = [Html("\n".join(line.source for line in lines)) for lines in titled]
    return voice.join(paragraphs, [cards.pool_button(pool) for pool in pools])


def _lines(voice: Voice, pool: Pool, counts: dict[str, int]) -> list[Html]:
    news = {Topic.APPLICATION: words.NEW_APPLICATIONS, Topic.BOOKING: words.NEW_BOOKINGS}
    lines = [voice.line(news[topic], count=counts[topic]) for topic in news if topic in counts]
    if Topic.SOLD_OUT in counts and not pool.room and not pool.called_off_at:
        lines.append(voice.line(words.NOW_FULL))
    if Topic.RESULT in counts:
        lines.append(voice.line(words.DRAWN, count=pool.taken, total=pool.entries))
    return lines
