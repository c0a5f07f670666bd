"""The way in: the webhook, polling, and updates that failed."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from bot.beside.kinds import kinds_to_ask
from bot.inbox import reception
from bot.models import SeenUpdate
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder
from pools.kit.counts import counted

# Telegram goes on reporting its last error long after deliveries have recovered.
RECENT_WEBHOOK_ERROR = timedelta(minutes=10)
# Telegram drops a press after 150 s, so a minute behind is the time to hear of it.
BACKLOG_WINDOW = timedelta(minutes=1)
# Telegram's count includes updates that are on their way.
SMALL_BACKLOG = 20

IF_A_STRANGER = "If it is not yours, revoke the token with @BotFather."
IF_THE_OTHER_BOT = " If it is your other bot's, stop that from registering its webhook."
WHAT_WAITS = "Telegram keeps messages for 24 hours, and presses for 150 seconds."


@finder(Rank.NOTHING_ARRIVES)
def _way_in(figures: Figures) -> Iterator[Concern]:
    notes = figures.reception
    if reception.has_rival(notes, figures.now):
        yield Concern(
            "other_poller",
            "Another program polls with the bot's token, and takes some of its updates",
            f"Stop it: it may be a second `dibs poll` or `dibs up`. {IF_A_STRANGER} "
            "This warning ends within a minute of that.",
            SeenUpdate,
        )
    if not reception.has_no_way_in(notes):
        return
    if not reception.last_came_by_webhook(notes):
        yield Concern(
            "no_way_in",
            "No update reaches Dibs: the bot has no webhook, and nothing polls",
            f"{_how_to_listen()} If `dibs poll` or `dibs up` is running, its log says what fails. "
            f"{WHAT_WAITS}",
            SeenUpdate,
        )
    # Telegram does not say who polls, and asking by a poll of our own would cut that program off.
    # But it keeps the kinds of update that were last asked for, and Dibs always asks for its own.
    elif not _are_our_kinds(figures.profile.webhook):
        yield Concern(
            "other_poller",
            "Another program has deleted the webhook, and polls with the bot's token",
            f"No update reaches Dibs. Stop that program, then run `dibs setwebhook`. "
            f"{IF_A_STRANGER}",
            SeenUpdate,
        )
    else:
        yield Concern(
            "no_way_in",
            "No update reaches Dibs: the webhook has been deleted",
            f"{_how_to_listen()} If you did not delete it, another program polls with the bot's "
            f"token: stop that first. {IF_A_STRANGER}",
            SeenUpdate,
        )


def _are_our_kinds(webhook: dict[str, Any]) -> bool:
    return set(webhook.get("allowed_updates", ())) == set(kinds_to_ask(webhook))


def _how_to_listen() -> str:
    if settings.PUBLIC_URL:
        return "Run `dibs setwebhook`, or start `dibs poll`."
    return "Start `dibs poll`, or set PUBLIC_URL and run `dibs setwebhook`."


@finder(Rank.NOTHING_ARRIVES)
def _webhook(figures: Figures) -> Iterator[Concern]:
    webhook, profile = figures.webhook, figures.profile
    if profile.error and not reception.may_be_a_blip(figures.reception, figures.now):
        yield Concern(
            "telegram_unchecked",
            "Telegram could not be asked about the bot",
            f"Check TELEGRAM_BOT_TOKEN and the network. The error: {profile.error}",
            SeenUpdate,
        )
    if webhook.url and not is_ours(webhook.url):
        yield Concern(
            "webhook_elsewhere",
            # Only the host is shown, because other programs put their secret in the path.
            f"Telegram sends the bot's updates elsewhere, to {urlsplit(webhook.url).hostname}",
            "Run `dibs setwebhook` to take them back, or `dibs setwebhook --delete` to poll. "
            "If that address is not yours, revoke the token first."
            + (IF_THE_OTHER_BOT if settings.DIBS_FORWARD_URL else ""),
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
    # If updates have no way in, that has its own warning, and the backlog only follows from it.
    is_open = not reception.has_no_way_in(figures.reception)
    if is_open and profile.checked_at and webhook.pending > SMALL_BACKLOG:
        taken = SeenUpdate.objects.filter(received_at__gte=profile.checked_at - BACKLOG_WINDOW)
        if taken[: webhook.pending].count() < webhook.pending:
            yield Concern(
                "webhook_backlog",
                f"{webhook.pending:,} updates are piling up at Telegram",
                "That is more than Dibs took in the last minute. Check that the web server or "
                "`dibs poll` is running, and that the database keeps up.",
                SeenUpdate,
                # What gathered during a restart is taken in seconds.
                confirm_for=timedelta(seconds=10),
            )


def is_ours(url: str) -> bool:
    address = urlsplit(url)
    return address.hostname in settings.ALLOWED_HOSTS and address.path == reverse("webhook")


@finder(Rank.NEEDS_A_DECISION)
def _failed_updates(figures: Figures) -> Iterator[Concern]:
    if failed := figures.updates[SeenUpdate.State.FAILED]:
        yield Concern(
            "failed_updates",
            f"{counted(failed, 'update')} failed",
            "A failed update has had no effect. Read its error, then run it again or dismiss it.",
            SeenUpdate,
            {"state__exact": SeenUpdate.State.FAILED},
        )
