"""What needs an operator. A healthy install has no warning, and every warning can end."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.db.models import Model
from django.template.defaultfilters import pluralize
from django.urls import reverse

from bot.models import Attempt, Chore, Gate, Message, SeenUpdate, SupportTexts
from bot.telegram.outcomes import Verdict
from config.monitoring.figures import Figures
from pools.models import Event, Payment, Pool

# A dropped connection or an ordinary 429 is over well within this.
BRIEF_TROUBLE = timedelta(minutes=1)
# Longer than any gap between two messages to one chat, and than a worker's restart.
STALL = timedelta(minutes=2)
# Telegram goes on reporting its last error long after deliveries have recovered.
RECENT_WEBHOOK_ERROR = timedelta(minutes=10)
# Telegram drops a press after 150 s, so a minute behind is the time to hear of it.
BACKLOG_WINDOW = timedelta(minutes=1)
# Telegram's count includes updates that are on their way.
SMALL_BACKLOG = 20
# A refund goes ahead of everything else in the queue, and takes seconds.
LONG_OWED = timedelta(hours=1)
# Nothing has to be done about a stranger's charge, so its warning ends by age.
RECENT_CHARGE = timedelta(days=1)


@dataclass(frozen=True)
class Concern:
    """One warning. Its text holds no names or codes, because it is mailed."""

    key: str
    title: str
    advice: str
    # The rows that it is about, as a list in the admin and that list's filters.
    model: type[Model]
    filters: dict[str, str] = field(default_factory=dict)

    @property
    def permission(self) -> str:
        return f"{self.model._meta.app_label}.view_{self.model._meta.model_name}"

    @property
    def path(self) -> str:
        meta = self.model._meta
        rows = reverse(f"admin:{meta.app_label}_{meta.model_name}_changelist")
        return f"{rows}?{urlencode(self.filters)}" if self.filters else rows


def find_warnings(figures: Figures) -> list[Concern]:
    """Those that stop everything come first."""
    finders = (_workers, _sending, _webhook, _unsettled, _gates, _payments)
    return [concern for find in finders for concern in find(figures)]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def _workers(figures: Figures) -> Iterator[Concern]:
    if not figures.worker_is_alive:
        start = "a Celery worker and beat" if settings.CELERY_BROKER_URL else "`dibs work`"
        yield Concern(
            "no_worker",
            "No worker is running",
            f"Nothing is sent and no offer runs out until you start {start}. No work is lost.",
            Chore,
        )
    failing = Chore.objects.exclude(error="").order_by("name")
    # A failure to ask Telegram has a warning of its own.
    for chore in failing.exclude(name="webhook") if figures.profile.error else failing:
        yield Concern(
            f"chore_failing:{chore.name}",
            f"The background job “{chore.name}” fails",
            "Read its error and mend the cause. It is tried again by itself.",
            Chore,
        )


def _sending(figures: Figures) -> Iterator[Concern]:
    if blocker := _why_nothing_leaves(figures):
        yield Concern(*blocker, Message, {"state__exact": Message.State.QUEUED})


def _why_nothing_leaves(figures: Figures) -> tuple[str, str, str] | None:
    pace, now, oldest = figures.pace, figures.now, figures.queue.oldest_at
    if pace.paused_by:
        return (
            "sending_paused",
            f"All sending is paused, by {pace.paused_by}",
            "Claims go on, but nobody is told. Resume sending on the send queue's page.",
        )
    if pace.trouble == Verdict.UNAUTHORIZED.value:
        return (
            "token_refused",
            "Telegram refuses the bot's token",
            "Get the current token from @BotFather, set TELEGRAM_BOT_TOKEN and restart. "
            "The messages wait.",
        )
    # Only a call that gets through ends the trouble, so with nothing to send it is old news.
    lasting = oldest and pace.trouble_since and now - pace.trouble_since > BRIEF_TROUBLE
    if pace.trouble in (Verdict.UNREACHABLE.value, Verdict.UNKNOWN.value) and lasting:
        return (
            "telegram_unreachable",
            "Telegram cannot be reached",
            "Check the network and TELEGRAM_API_URL. The messages wait, and leave by themselves.",
        )
    if pace.trouble == Verdict.FLOODED.value and (lasting or pace.wait_until > now + BRIEF_TROUBLE):
        return (
            "flood_wait",
            "Telegram has told the bot to slow down",
            "Sending resumes by itself. If this recurs, lower TELEGRAM_SEND_RATE, "
            "and check that no other program sends with this token.",
        )
    overdue = oldest and max(oldest, pace.wait_until) < now - STALL
    recent_calls = Attempt.objects.filter(busy_until__gt=now - STALL)
    if overdue and figures.worker_is_alive and not recent_calls.exists():
        return (
            "queue_stalled",
            "The send queue is not moving",
            "Messages are due and a worker is running, but none leaves. "
            "Read the worker's log, then restart it.",
        )
    return None


def _webhook(figures: Figures) -> Iterator[Concern]:
    webhook, profile = figures.webhook, figures.profile
    if profile.error:
        yield Concern(
            "telegram_unchecked",
            "Telegram could not be asked about the bot",
            f"Check TELEGRAM_BOT_TOKEN and the network. The error: {profile.error}",
            SeenUpdate,
        )
    if webhook.url and not _is_ours(webhook.url):
        yield Concern(
            "webhook_elsewhere",
            # The host alone: other programs put their secret in the path.
            f"Telegram sends the bot's updates elsewhere, to {urlsplit(webhook.url).hostname}",
            "Run `dibs setwebhook` to take them back, or `dibs setwebhook --delete` to poll. "
            "If that address is not yours, revoke the token first.",
            SeenUpdate,
        )
    if webhook.last_error_at and figures.now - webhook.last_error_at < RECENT_WEBHOOK_ERROR:
        yield Concern(
            "webhook_errors",
            "Telegram has had trouble delivering updates",
            f"It says “{webhook.last_error}”. Check the proxy, its certificate and the web server. "
            "Telegram tries again for 24 hours.",
            SeenUpdate,
        )
    if profile.checked_at and webhook.pending > SMALL_BACKLOG:
        taken = SeenUpdate.objects.filter(received_at__gte=profile.checked_at - BACKLOG_WINDOW)
        if taken[: webhook.pending].count() < webhook.pending:
            yield Concern(
                "webhook_backlog",
                f"{webhook.pending:,} updates are piling up at Telegram",
                "That is more than Dibs took in the last minute. Check that the web server or "
                "`dibs poll` is running, and that the database keeps up.",
                SeenUpdate,
            )


def _is_ours(url: str) -> bool:
    address = urlsplit(url)
    return address.hostname in settings.ALLOWED_HOSTS and address.path == reverse("webhook")


def _unsettled(figures: Figures) -> Iterator[Concern]:
    if failed := figures.updates[SeenUpdate.State.FAILED]:
        yield Concern(
            "failed_updates",
            f"{_counted(failed, 'update')} failed",
            "A failed update has had no effect. Read its error, then run it again or dismiss it.",
            SeenUpdate,
            {"state__exact": SeenUpdate.State.FAILED},
        )
    if unknown := figures.unsent[Message.State.UNKNOWN]:
        yield Concern(
            "unknown_sends",
            f"{_counted(unknown, 'message')} may or may not have arrived",
            "Telegram gave no answer, and Dibs never risks sending twice by itself. "
            "Mark each as sent, give it up, or resend it.",
            Message,
            {"state__exact": Message.State.UNKNOWN},
        )


def _gates(figures: Figures) -> Iterator[Concern]:
    for gate in Gate.objects.exclude(problem="").order_by("chat"):
        if pools := [pool for pool in figures.unclosed_pools if pool.required_chat == gate.chat]:
            yield Concern(
                f"gate:{gate.chat}",
                f"The bot cannot check who is in {gate}",
                "Make the bot an admin there: until then nobody can claim in the pools that "
                f"require it. The problem: {gate.problem}",
                Pool,
                {"id__in": ",".join(str(pool.pk) for pool in pools)},
            )


def _payments(figures: Figures) -> Iterator[Concern]:
    owed = Payment.objects.filter(state=Payment.State.REFUND_OWED)
    refused = owed.filter(messages__kind=Message.Kind.REFUND, messages__state=Message.State.FAILED)
    if number := refused.distinct().count():
        yield Concern(
            "refunds_refused",
            f"Telegram refused {_counted(number, 'refund')}",
            "The money stays owed, and Dibs tries again. Read the error: "
            "the bot's balance of Stars may be too low.",
            Message,
            {"state__exact": Message.State.FAILED, "kind__exact": Message.Kind.REFUND},
        )
    late = owed.filter(events__kind=Event.Kind.REFUND_OWED, events__at__lt=figures.now - LONG_OWED)
    if number := late.distinct().count():
        yield Concern(
            "refunds_overdue",
            f"{_counted(number, 'refund')} still owed after an hour",
            "Find the refund in the send queue to see what holds it up. "
            "If it was made some other way, run `dibs reconcilepayments`.",
            Payment,
            {"state__exact": Payment.State.REFUND_OWED},
        )
    foreign = Payment.objects.filter(state=Payment.State.FOREIGN)
    if number := foreign.filter(paid_at__gt=figures.now - RECENT_CHARGE).count():
        yield Concern(
            "foreign_charges",
            f"{_counted(number, 'charge')} that Dibs did not invoice",
            "Another program may be selling with this token. Dibs gave no slot and made no refund. "
            "This warning ends a day after the last such charge.",
            Payment,
            {"state__exact": Payment.State.FOREIGN},
        )
    texts = SupportTexts.current()
    selling = any(pool.price_stars for pool in figures.unclosed_pools)
    if selling and not (texts.terms and texts.paysupport):
        yield Concern(
            "no_support_texts",
            "A pool has a price, but /terms or /paysupport has no text",
            "Telegram requires both of a bot that sells. Write them under Terms and support.",
            SupportTexts,
        )
