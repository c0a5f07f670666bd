"""Sends that Telegram hears and refuses."""

from collections.abc import Iterator
from datetime import timedelta
from http import HTTPStatus
from itertools import takewhile
from operator import attrgetter

from django.db.models import Exists, Max, OuterRef

from bot.broadcasts.models import Broadcast
from bot.broadcasts.running import commonest_errors
from bot.models import Attempt, Message
from bot.outbox import plainer
from bot.telegram import forms
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder
from pools.kit.counts import counted
from pools.models import Claim

State = Message.State

# So many refusals in a row are no longer one bad message.
IN_A_ROW = 3
# Of the latest attempts, enough to see past all that can be in flight.
LOOK_BACK = 2000
STREAK_READ = 20
# With nothing more to send, a refusal becomes old news.
RECENT = timedelta(days=1)
# Posts and refunds have warnings of their own.
OTHER_KINDS = (Message.Kind.POST, *Message.REPEATABLE)
NO_SUCH_CHAT = ("chat not found", "peer_id_invalid")
CURES = {
    NO_SUCH_CHAT: "Check that TELEGRAM_BOT_TOKEN and TELEGRAM_API_URL are those of the bot that "
    "these people started.",
    ("url", "button"): "A link or a button in them is bad: check the links of the pool.",
    ("entit", "too long", "is empty"): "Their text is bad: check what was last written or edited.",
    ("frozen", "restricted", "peer_flood"): "Telegram has restricted the bot: ask @BotSupport.",
}
OTHER_CURE = "Undo what was last changed in the texts, TELEGRAM_BOT_TOKEN or TELEGRAM_API_URL."


@finder(Rank.NOTHING_LEAVES)
def _every_send(figures: Figures) -> Iterator[Concern]:
    newest = Attempt.objects.aggregate(pk=Max("pk", default=0))["pk"]
    answered = Attempt.objects.filter(
        pk__gt=newest - LOOK_BACK,
        started_at__gt=figures.now - RECENT,
        status__in=[HTTPStatus.OK, HTTPStatus.BAD_REQUEST],
    ).exclude(message__kind__in=OTHER_KINDS)
    latest = answered.order_by("-pk").values("status", "error", "chat_id", "message__state")
    streak = takewhile(lambda row: row["status"] != HTTPStatus.OK, latest[:STREAK_READ])
    refused = [row for row in streak if row["message__state"] == Message.State.FAILED]
    if len(refused) < IN_A_ROW:
        return
    error, chats = refused[0]["error"], {row["chat_id"] for row in refused}
    # One group, or one id that is nobody's, says nothing about the others.
    if len(chats) > 1 or (min(chats) > 0 and not _says(error, NO_SUCH_CHAT)):
        cure = next((cure for words, cure in CURES.items() if _says(error, words)), OTHER_CURE)
        yield Concern(
            "sends_refused",
            "Telegram refuses every message",
            f"It says “{error}”. {cure} Then resend the failed messages, or give them up.",
            Message,
            {"state__exact": Message.State.FAILED},
        )


def _says(error: str, words: tuple[str, ...]) -> bool:
    return any(word in error.lower() for word in words)


@finder(Rank.NEEDS_A_DECISION)
def _failed_news(figures: Figures) -> Iterator[Concern]:
    """Someone who has blocked the bot is told when they return, and needs no operator."""
    told_since = Message.objects.filter(
        claim=OuterRef("claim"), pk__gt=OuterRef("pk"), state__in=[*Message.PENDING, State.SENT]
    )
    failed = Message.objects.filter(
        ~Exists(told_since),
        state=State.FAILED,
        priority=Message.Priority.NEWS,
        needs_pointer=True,
        claim__state__in=Claim.TAKING,
        claim__holder__contact__blocked=False,
    )
    if latest := failed.order_by("-pk").first():
        yield Concern(
            "news_failed",
            f"News of a slot did not reach its holder: {counted(failed.count(), 'message')}",
            f"The cause: “{plainer.quotable(latest.error, latest)}”. They have their slot, and "
            "see it if they send /mine. Resend the failed messages, or give them up.",
            Message,
            {"state__exact": State.FAILED},
        )


@finder(Rank.SOME_POOLS)
def _plainer_forms(figures: Figures) -> Iterator[Concern]:
    lessons = plainer.lessons(figures.pace, figures.now - plainer.SHOWN_FOR).values()
    if latest := max(lessons, key=attrgetter("learned_at"), default=None):
        yield Concern(
            "sent_plainer",
            "Telegram refuses the form of some messages, so they go in a plainer one",
            f"It says “{latest.error}”. The latest arrived without "
            f"{forms.describe(latest.left_out.split())}, and no code or link was lost. If the "
            "words point to a text of yours, change it. If not, send the report of "
            "`dibs doctor --live` to Dibs's makers. This ends a day after the last refusal.",
            Message,
        )


@finder(Rank.NEEDS_A_DECISION)
def _broadcasts(figures: Figures) -> Iterator[Concern]:
    for broadcast in Broadcast.objects.filter(state=Broadcast.State.FAILED).order_by("pk"):
        failed = broadcast.messages.filter(state=Message.State.FAILED).order_by("-pk")
        last_at = failed.values_list("settled_at", flat=True).first()
        if last_at and figures.now - last_at < RECENT:
            yield Concern(
                f"broadcast_failed:{broadcast.key}",
                f"The broadcast “{broadcast.key}” reached nobody",
                f"The cause: “{commonest_errors(broadcast)[0][0]}”. "
                "Mend it and press Retry on the broadcast's page, or cancel the broadcast.",
                Broadcast,
                {"state__exact": Broadcast.State.FAILED},
            )
    running = Broadcast.objects.filter(state=Broadcast.State.RUNNING)
    for broadcast in running.exclude(paid_refused="").order_by("pk"):
        yield Concern(
            f"paid_refused:{broadcast.key}",
            f"Telegram refuses the paid rate for the broadcast “{broadcast.key}”",
            f"It says “{broadcast.paid_refused}”. The broadcast goes on at the free rate, and no "
            "message is lost. To try again, switch on paid broadcasts in @BotFather, check the "
            "bot's balance of Stars, then pause and resume the broadcast.",
            Broadcast,
            {"state__exact": Broadcast.State.RUNNING},
        )
