from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db.models import Count, Max
from django_otp.plugins.otp_totp.models import TOTPDevice

from bot.beside.models import Forward
from bot.broadcasts.models import Broadcast
from bot.management.commands.reconcilepayments import describe
from bot.payments.reconciliation import reconcile
from bot.posts.models import Post
from config.deployment import agreement, readiness, restoring
from pools.door.attendance import doors_open_since
from pools.draws import restoring as draws
from pools.errors import Refused
from pools.kit import commands
from pools.kit.counts import counted
from pools.models import Code, Event, Pool
from pools.receipts import restoring as receipts
from pools.webhooks.models import Endpoint


class Command(commands.Command):
    help = "Make a restored backup safe to start. `up` does this by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--nothing-lost",
            action="store_true",
            help="Dibs has not run since this copy was made, as in a move: start it as it is",
        )

    def handle(self, *, nothing_lost: bool, **options: Any) -> None:
        readiness.require_own_schema()
        if nothing_lost:
            self.stdout.write("The database is taken as it is, and Dibs may be started.")
        else:
            self._make_safe()
        readiness.mark_as_safe()

    def _make_safe(self) -> None:
        last_event = Event.objects.aggregate(last=Max("pk", default=0))["last"]
        posts = restoring.freeze()
        try:
            if settings.TELEGRAM_BOT_TOKEN:
                # Under another key, every charge would be recorded as another program's.
                agreement.require_agreement("SECRET_KEY")
                self.stdout.write(describe(reconcile()))
            else:
                self.stdout.write("Payments are not reconciled: TELEGRAM_BOT_TOKEN is not set.")
            restoring.finish_actions()
            restoring.doubt_codes_of(Pool.objects.all())
        except (CommandError, Refused) as error:
            raise CommandError(
                "Pools and sending are paused, but payments are not reconciled. Mend this and run "
                f"`dibs afterrestore` again before you start Dibs: {error}"
            ) from None
        finally:
            # The buyer of a forgotten sale was probably told at the time.
            unknown = restoring.doubt_messages()
            restoring.add_steps(steps := list(_steps(posts, last_event)))
            self.stdout.write("\n".join([*_summary(unknown), *(f"  - {step}" for step in steps)]))


def _summary(unknown: int) -> Iterator[str]:
    resumable = Pool.objects.filter(paused=True, called_off_at=None)
    paused = resumable.order_by("pk").values_list("slug", flat=True)
    yield f"Sending is paused. Paused pools: {', '.join(paused) or 'none'}."
    yield f"Messages marked unknown: {unknown:,}. Refunds and edits stay queued."
    yield "All logins have ended, and operators' Telegram accounts are unlinked."
    yield "Left to do, as the admin also lists:"


def _steps(posts: list[Post], last_event: int) -> Iterator[str]:
    yield (
        "Repeat any ban, erasure, call-off, move of an event, decision on an application, payment "
        "marked as received or repaid, change of a password or a second factor, removal or limit "
        "of an operator, and revocation of a key or a link made since the backup."
    )
    if TOTPDevice.objects.exists():
        yield "Have each operator who has a second factor make new backup codes. The old are void."
    if aside := Forward.objects.filter(state=Forward.State.SET_ASIDE).count():
        yield (
            f"Updates set aside for the other bot: {aside:,}. It may have had them since. "
            "Try them again or drop them, under Forwarded updates."
        )
    stock = Code.objects.filter(state=Code.State.STOCK).values_list("pool__slug")
    for slug, count in stock.annotate(Count("pk")).order_by("pool__slug"):
        yield (
            f"Warning: the {counted(count, 'unused code')} of {slug} may have been given out since "
            "the backup. Check the stock with its issuer, or replace it, before you resume."
        )
    recovered = Event.objects.filter(
        kind=Event.Kind.PAID, pk__gt=last_event, claim__code__isnull=False
    )
    if claims := [str(pk) for pk in recovered.order_by("pk").values_list("claim", flat=True)]:
        yield (
            "Warning: the recovered sales with these claims have codes from that stock, perhaps "
            f"not the ones that their buyers were sent: {', '.join(claims)}."
        )
    yield from map(draws.advice_on_pause, filter(draws.risk_of_resuming, draws.unfinished()))
    yield from receipts.steps()
    backed_up = Event.objects.filter(pk__lte=last_event).exclude(actor=restoring.ACTOR)
    latest = backed_up.order_by("pk").last()
    for pool in doors_open_since(latest.at) if latest else ():
        yield (
            f"Warning: {pool.slug} has lost any check-ins since the backup. Those passes work once "
            "more, and their holders count as not having come."
        )
    for broadcast in Broadcast.objects.filter(state=Broadcast.State.PAUSED).order_by("pk"):
        yield f"The broadcast {broadcast.key} is paused. If it went out since, cancel it."
    for endpoint in Endpoint.objects.present().order_by("pk"):
        yield (
            f"The webhook to {endpoint} is paused. It may have been told of events that are now "
            "lost, and must get its secret again if that was rotated since. Then resume it."
        )
    for post in posts:
        yield (
            f"The post of {post.subject.slug} in {post.chat_id} will not be made. "
            "If it is not there, announce the pool again."
        )
    yield "Settle the unknown messages in the send queue, and resume sending there."
    yield "Resume each pool. Slots that were claimed for free since the backup count as free."
