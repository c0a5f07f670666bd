"""Telling the operators of each warning once, by mail and in a Telegram chat.

Each channel is a job of its own, so one that fails or hangs does not hold up the other. Neither
uses the send queue, which may be the very thing that has stopped.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import F, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from bot.channels.lookup import chat_parameter
from bot.telegram.client import TelegramError, fetch
from bot.telegram.outcomes import Verdict
from config.models import Alert
from config.monitoring import signs
from config.monitoring.figures import read_figures
from config.monitoring.warnings import Concern, find_warnings
from config.monitoring.warnings.workers import CHAT_JOB, MAIL_JOB
from pools.kit import jobs
from pools.kit.signs import Sign

logger = logging.getLogger(__name__)

# A channel that is back has not yet cleared its own job's error.
DISPROVED_BY_A_MAIL = (f"chore_failing:{MAIL_JOB}",)
# A warning that keeps coming back is told twice, and then once in this time.
QUIET = timedelta(minutes=10)
# The waits after a first failure, a second, and so on.
RETRY_SECONDS = (0, 10, 30, 60)
LONGEST_TEXT = 4096


@dataclass(frozen=True)
class Channel:
    name: str
    job: str
    send: Callable[[Concern], None]
    # When an alert is tried again if its process dies while sending it. None for never.
    lease: timedelta | None


def _signs(job: str, channel: str, now: datetime) -> list[Sign]:
    known = Alert.objects.filter(channel=channel)
    return [known, *signs.of_trouble(now)] if job in jobs_in_use() else []


@jobs.chore(MAIL_JOB, every=3, wakes_for=partial(_signs, MAIL_JOB, "mail"))
def mail_new_warnings() -> None:
    if settings.MAIL_ALERTS:
        _tell(Channel("mail", MAIL_JOB, _mail, lease=timedelta(minutes=2)))


@jobs.chore(CHAT_JOB, every=3, needs_token=True, wakes_for=partial(_signs, CHAT_JOB, "chat"))
def post_new_warnings() -> None:
    if settings.ALERT_CHAT:
        _tell(Channel("chat", CHAT_JOB, _post, lease=None))


def jobs_in_use() -> list[str]:
    is_set_up = {MAIL_JOB: settings.MAIL_ALERTS, CHAT_JOB: settings.ALERT_CHAT}
    return [job for job in is_set_up if is_set_up[job]]


def _tell(channel: Channel) -> None:
    figures = read_figures()
    current = {warning.key: warning for warning in find_warnings(figures)}
    current.pop(f"chore_failing:{channel.job}", None)
    alerts = Alert.objects.filter(channel=channel.name)
    for alert in alerts.exclude(key__in=current):
        _note_absence(alert, figures.now)
    for key, warning in current.items():
        due = {"due_at": figures.now + warning.confirm_for}
        alert, _ = alerts.get_or_create(channel=channel.name, key=key, defaults=due)
        if alert.has_ended:
            _note_return(alert, warning, figures.now)
        _send_if_due(channel, alert, warning, figures.now)
    # Between two tries the job is still failing.
    if waiting := alerts.filter(key__in=current).exclude(error="").first():
        raise jobs.PartlyFailed(waiting.error)


def _unchanged(alert: Alert, as_of: datetime) -> QuerySet[Alert]:
    """Nothing, if another process has acted on newer figures than those of `as_of`."""
    return Alert.objects.filter(pk=alert.pk).exclude(changed_at__gt=as_of)


def _note_absence(alert: Alert, now: datetime) -> None:
    if not alert.mailed_at or alert.mailed_at < now - QUIET:
        _unchanged(alert, now).delete()
    elif not alert.has_ended:
        _unchanged(alert, now).update(has_ended=True, error="", failures=0, changed_at=now)


def _note_return(alert: Alert, warning: Concern, now: datetime) -> None:
    due_at = now + warning.confirm_for
    if alert.mailed_at and alert.times_told > 1:
        due_at = max(due_at, alert.mailed_at + QUIET)
    ended = _unchanged(alert, now).filter(has_ended=True)
    if ended.update(has_ended=False, due_at=due_at, changed_at=now):
        alert.due_at = due_at


def _send_if_due(channel: Channel, alert: Alert, warning: Concern, now: datetime) -> None:
    if not alert.due_at or alert.due_at > now:
        return
    # Of all the processes that find it due, the row count picks one.
    due = _unchanged(alert, now).filter(due_at__lte=now, has_ended=False)
    if not due.update(due_at=channel.lease and now + channel.lease, changed_at=now):
        return
    row = Alert.objects.filter(pk=alert.pk)
    try:
        channel.send(warning)
    except Exception as error:
        retry_at = timezone.now() + _wait_after(error, alert.failures)
        row.update(due_at=retry_at, failures=F("failures") + 1, error=jobs.cause_of(error))
        raise
    told = {"mailed_at": timezone.now(), "times_told": F("times_told") + 1}
    row.update(due_at=None, failures=0, error="", **told)


def _wait_after(error: Exception, earlier_failures: int) -> timedelta:
    asked = error.outcome.retry_after if isinstance(error, TelegramError) else 0
    return timedelta(seconds=max(asked, RETRY_SECONDS[: earlier_failures + 1][-1]))


def _mail(warning: Concern) -> None:
    # A chat's title may hold a line break, which a header may not.
    subject = " ".join(f"Dibs: {warning.title}".split())
    send_mail(subject, _render("mail/warning.txt", warning), None, [settings.ALERT_EMAIL])


def _post(warning: Concern, chat: str | int | None = None) -> None:
    """Like any message, it is repeated only if it provably did not arrive."""
    try:
        fetch(
            "sendMessage",
            chat_id=chat or chat_parameter(settings.ALERT_CHAT),
            text=_render("mail/warning_in_chat.txt", warning).strip()[:LONGEST_TEXT],
            link_preview_options={"is_disabled": True},
        )
    except TelegramError as error:
        if error.outcome.migrate_to and not chat:
            _post(warning, error.outcome.migrate_to)
        elif error.outcome.verdict is Verdict.UNKNOWN:
            logger.warning("the alert %s may not have arrived: %s", warning.key, error)
        else:
            raise


def _render(template: str, warning: Concern) -> str:
    return render_to_string(template, {"warning": warning, "origin": settings.PUBLIC_URL})
