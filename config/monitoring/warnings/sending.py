"""The send queue."""

from collections.abc import Iterator
from datetime import timedelta

from bot.models import Attempt, Flood, Message
from bot.outbox import floods, rule
from bot.telegram.outcomes import Verdict
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder
from pools.kit.counts import counted

# A dropped connection is over well within this.
BRIEF_TROUBLE = timedelta(minutes=1)
# Longer than any gap between two messages to one chat, and than a worker's restart.
STALL = timedelta(minutes=2)
# News that has waited this long has a long line before it.
LATE_NEWS = timedelta(minutes=1)
# An ordinary 429 asks for a few seconds.
LONG_FLOOD = timedelta(seconds=20)

WAITING = (Message, {"state__exact": Message.State.QUEUED.value})


@finder(Rank.NOTHING_LEAVES)
def _sending(figures: Figures) -> Iterator[Concern]:
    if blocker := _why_nothing_leaves(figures):
        yield blocker


def _why_nothing_leaves(figures: Figures) -> Concern | None:
    pace, now, oldest = figures.pace, figures.now, figures.queue.oldest_at
    if pace.paused_by:
        return Concern(
            "sending_paused",
            f"All sending is paused, by {pace.paused_by}",
            "Claims go on, but nobody is told. Resume sending on the send queue's page.",
            *WAITING,
        )
    if pace.trouble == Verdict.UNAUTHORIZED.value:
        return Concern(
            "token_refused",
            "Telegram refuses the bot's token",
            "Get the current token from @BotFather, set TELEGRAM_BOT_TOKEN and restart. If the bot "
            "has moved to another server, check TELEGRAM_API_URL. The messages wait.",
            *WAITING,
        )
    # Only a call that gets through ends the trouble, so with nothing to send it is old news.
    lasting = oldest and pace.trouble_since and now - pace.trouble_since > BRIEF_TROUBLE
    if pace.trouble in (Verdict.UNREACHABLE.value, Verdict.UNKNOWN.value) and lasting:
        return Concern(
            "telegram_unreachable",
            "Telegram cannot be reached",
            "Check the network, TELEGRAM_API_URL and any TELEGRAM_PROXY_URL. "
            "The messages wait, and leave by themselves.",
            *WAITING,
        )
    overdue = oldest and max(oldest, pace.wait_until) < now - STALL
    recent_calls = Attempt.objects.filter(busy_until__gt=now - STALL)
    if overdue and figures.worker_is_alive and not recent_calls.exists():
        return Concern(
            "queue_stalled",
            "The send queue is not moving",
            "Messages are due and a worker is running, but none leaves. "
            "Read the worker's log, then restart it.",
            *WAITING,
            # A worker that starts on an old queue beats a moment before its first call.
            confirm_for=timedelta(seconds=10),
        )
    return None


@finder(Rank.NOTHING_LEAVES)
def _flood(figures: Figures) -> Iterator[Concern]:
    """The warning outlasts the wait by a while, because another 429 often follows soon."""
    pace, calm_since = figures.pace, figures.now - floods.CALM
    one_long_wait = (
        pace.trouble == Verdict.FLOODED.value
        and pace.wait_until > calm_since
        and pace.wait_until - (pace.trouble_since or pace.wait_until) >= LONG_FLOOD
    )
    if one_long_wait or Flood.objects.filter(until__gt=calm_since, waited__gte=LONG_FLOOD).exists():
        yield Concern(
            "flood_wait",
            "Telegram has told the bot to slow down",
            "A chat that is told to wait does so alone, and all sending waits once two are. "
            "Sending resumes by itself, and this warning ends a minute later. If it recurs, lower "
            "TELEGRAM_SEND_RATE, and check that no other program sends with this token.",
            *WAITING,
        )


@finder(Rank.NEEDS_A_DECISION)
def _late_news(figures: Figures) -> Iterator[Concern]:
    """While the queue moves. If it does not, another warning says why."""
    cutoff, oldest = figures.now - LATE_NEWS, figures.queue.oldest_at
    is_moving = figures.pace.next_at > figures.now - timedelta(seconds=10)
    if not (oldest and oldest < cutoff and is_moving) or figures.pace.trouble:
        return
    news = Message.objects.filter(state=Message.State.QUEUED, priority=Message.Priority.NEWS)
    if late := rule.without_waiting(news.filter(due_at__lt=cutoff)).count():
        yield Concern(
            "news_late",
            f"News of slots is over a minute late: {counted(late, 'message')} waiting",
            "There is more to say than the send rate carries. Nothing is lost, and offers and "
            "holds do not run out meanwhile. Pausing a broadcast leaves more of the rate for news.",
            *WAITING,
        )


@finder(Rank.NEEDS_A_DECISION)
def _unknown_sends(figures: Figures) -> Iterator[Concern]:
    if unknown := figures.unsent[Message.State.UNKNOWN]:
        yield Concern(
            "unknown_sends",
            f"{counted(unknown, 'message')} may or may not have arrived",
            "Telegram gave no answer, and Dibs never risks sending twice by itself. "
            "Mark each as sent, give it up, or resend it.",
            Message,
            {"state__exact": Message.State.UNKNOWN},
        )
