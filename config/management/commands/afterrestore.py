from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db.models import Count, Max

from bot.beside.models import Forward
from bot.broadcasts.models import Broadcast
from bot.posts.models import Post
from config.deployment import restoring
from config.deployment.running import require_migrations
from pools.door.attendance import doors_open_since
from pools.draws import restoring as draws
from pools.draws.results import draw_of
from pools.kit import commands
from pools.kit.counts import counted
from pools.models import Code, Event, Pool
from pools.webhooks.models import Endpoint


class Command(commands.Command):
    help = "Make a restored backup safe to start. Run it before any other process."

    def handle(self, **options: Any) -> None:
        require_migrations()
        last_event = Event.objects.aggregate(last=Max("pk", default=0))["last"]
        posts = restoring.freeze()
        try:
            if settings.TELEGRAM_BOT_TOKEN:
                call_command("reconcilepayments", stdout=self.stdout)
            else:
                self.stdout.write("Payments are not reconciled: TELEGRAM_BOT_TOKEN is not set.")
            restoring.finish_actions()
            restoring.doubt_codes_of(Pool.objects.all())
        except CommandError as error:
            raise CommandError(
                "Pools and sending are paused, but payments are not reconciled. Mend this and run "
                f"`dibs afterrestore` again before you start Dibs: {error}"
            ) from None
        finally:
            # The buyer of a forgotten sale was probably told at the time.
            unknown = restoring.doubt_messages()
            self.stdout.write("\n".join(_report(unknown, posts, last_event)))


def _report(unknown: int, posts: list[Post], last_event: int) -> Iterator[str]:
    resumable = Pool.objects.filter(paused=True, called_off_at=None)
    paused = resumable.order_by("pk").values_list("slug", flat=True)
    yield f"Sending is paused. Paused pools: {', '.join(paused) or 'none'}."
    yield f"Messages marked unknown: {unknown:,}. Refunds and edits stay queued."
    yield "Operators' Telegram accounts are unlinked. Each can link theirs again."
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
    for pool in draws.unfinished():
        if (draw := draw_of(pool)) and draw.digest:
            yield f"The draw of {pool.slug} keeps its order. Its prizes may have been given since."
        else:
            yield (
                f"Warning: {pool.slug} has lost any entries and any seal since the backup. If its "
                "post shows a digest, resuming it would draw a second time: call it off instead."
            )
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
            f"The post of {post.pool.slug} in {post.chat_id} will not be made. "
            "If it is not there, announce the pool again."
        )
    yield "Left to do, in the admin:"
    yield "  1. Repeat any ban, erasure, call-off or revocation of a key made since the backup."
    yield "  2. Settle the unknown messages in the send queue, and resume sending there."
    yield "  3. Resume each pool. Free slots that were claimed since the backup count as free."
