"""A giveaway's page: its entries, its stage and its winners, and closing it early."""

from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count
from django.http import HttpRequest
from django.utils import timezone
from django.utils.safestring import SafeString

from pools.admin.display import link_to, moment, page_of
from pools.admin.figures import CHART_STEPS, Chart, chart_of, pool_badge
from pools.admin.panels import Panel
from pools.draws import algorithm, invitations, progress, quicknet, restoring, results, sealing
from pools.draws.models import Draw, Pick
from pools.kit.admin import actor_of, badge
from pools.kit.operations import operation
from pools.models import Claim, Code, Pool

# The list of claims has the rest.
PICKS_SHOWN = 50


class RiskForm(forms.Form):
    accept_risk = forms.BooleanField(label="I have checked, and I accept this risk")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["accept_risk"].help_text = restoring.risk_of_resuming(self.initial["row"])


class DrawPanel(Panel):
    section, live = "admin/pools/pool/draw.html", "draw"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        return draw_figures_of(request, pool) if pool.is_draw else None

    @operation(
        "Close and draw now",
        warning="Nobody can enter or withdraw any more, and the winners are drawn and told. "
        "There is no way to reopen it or to draw again.",
        when=lambda pool: pool.is_draw and not (pool.sealed or pool.called_off_at),
        danger=True,
    )
    def draw_now(self, request: HttpRequest, pool: Pool) -> str:
        sealing.close_now(pool, actor_of(request))
        return "The entries are final. This page follows the draw."

    @operation(
        "Resume after the restore",
        form=RiskForm,
        when=lambda pool: pool.paused and restoring.risk_of_resuming(pool),
        danger=True,
    )
    def resume_restored(self, request: HttpRequest, pool: Pool, form: RiskForm) -> str:
        restoring.resume_anyway(pool, actor_of(request))
        return "The giveaway is no longer paused. Its public page says that it was restored."


def draw_figures_of(request: HttpRequest, pool: Pool) -> dict[str, Any]:
    """The context of `draw.html`. No query here grows with the number of entries."""
    draw = results.draw_of(pool)
    key = (draw and draw.public_key) or settings.DIBS_BEACON_KEY
    return {
        "pool": pool,
        "draw": draw,
        "state": pool_badge(pool, draw=draw),
        "delay": progress.delay_of(pool, draw),
        "is_test": key != quicknet.PUBLIC_KEY,
        "opens": moment(pool.opens_at, pool),
        "closes": moment(pool.closes_at, pool),
        "called_off": moment(pool.called_off_at, pool),
        "unclosed": pool.is_unclosed(timezone.now()),
        "prizes": draw.prizes if draw else pool.capacity,
        "named_prizes": _named_prizes(pool),
        "invited": pool.invites and not pool.sealed and invitations.standing(pool).count(),
        "withdrawn": pool.tickets_issued - pool.entries,
        "chart": _entries_over_time(pool),
        "risk": restoring.risk_of_resuming(pool) if pool.paused else "",
        "draw_page": progress.page_url(pool),
        "has_public_url": bool(settings.PUBLIC_URL),
        **(_of_draw(request, pool, draw) if draw else {}),
    }


def _named_prizes(pool: Pool) -> list[dict[str, Any]]:
    if not pool.prizes:
        return []
    stock = pool.codes.filter(state=Code.State.STOCK).values_list("prize").annotate(Count("pk"))
    codes = dict(stock.order_by())
    return [prize | {"codes": codes.get(rank, 0)} for rank, prize in enumerate(pool.prizes, 1)]


def _of_draw(request: HttpRequest, pool: Pool, draw: Draw) -> dict[str, Any]:
    picks = draw.picks.select_related("claim__holder").order_by("place")
    groups = {
        "Winners": picks.filter(Pick.WINNING).order_by("position", "place"),
        "Passed over": picks.exclude(reason=""),
    }
    if draw.obstacle in (Draw.Obstacle.MEMBERSHIP, Draw.Obstacle.PERSON) and not pool.called_off_at:
        groups["Waiting"] = picks.filter(Pick.UNDECIDED, failed_checks__gt=0)
    if not request.user.has_perm("pools.view_claim"):
        groups = {}
    return {
        "sealed": moment(draw.sealed_at, pool),
        "round_due": moment(results.round_time(draw), pool),
        "drawn": moment(draw.drawn_at, pool),
        # Spare codes are no prizes, so this is not the pool's `remaining`.
        "unwon": draw.prizes - pool.taken if draw.stage == Draw.Stage.DRAWN else 0,
        "interventions": [
            (moment(each.at, pool), each.describe())
            for each in draw.interventions.order_by("-pk")[:PICKS_SHOWN]
        ],
        "groups": [
            (title, count, [_row(pool, pick) for pick in group[:PICKS_SHOWN]])
            for title, group in groups.items()
            if (count := group.count())
        ],
    }


def _row(pool: Pool, pick: Pick) -> dict[str, Any]:
    return {
        "place": pick.position or pick.place,
        "prize": "" if pick.reason else algorithm.prize_at(pool.prizes, pick.position),
        "ticket": pick.claim.ticket,
        "url": page_of(pick.claim),
        "person": link_to(pick.claim.holder),
        "outcome": _outcome(pool, pick),
    }


def _outcome(pool: Pool, pick: Pick) -> str:
    if pick.reason:
        return pick.get_reason_display()
    if pick.won_at:
        return _prize(pool, pick.claim)
    if pick.confirm_by and not pick.confirmed_at:
        deadline = moment(pick.confirm_by, pool)
        return f"Telegram cannot find them. They win if they open the bot by {deadline}"
    return "Their membership could not be checked"


def _prize(pool: Pool, claim: Claim) -> SafeString:
    # There is no deadline until the winner's message has been sent.
    until = moment(claim.expires_at, pool)
    if claim.state == Claim.State.OFFERED:
        return badge(claim.state, f"Offered until {until}" if until else "Offered")
    if claim.state == Claim.State.HELD:
        return badge(claim.state, f"Must answer by {until}" if until else "Must answer")
    if claim.state != Claim.State.GRANTED:
        return badge(claim.state, "Ended by the call-off")
    if claim.collected_at:
        return badge(claim.state, "Collected")
    return badge("waiting", "Not yet collected")


def _entries_over_time(pool: Pool) -> Chart | None:
    """Tickets are numbered as they are issued, so a few of them give the whole curve."""
    last = pool.tickets_issued
    numbers = {*range(1, last, last // CHART_STEPS + 1), last}
    issued = pool.claims.filter(ticket__in=numbers).order_by("ticket")
    blocks: list[dict[str, Any]] = []
    reached = 0
    for ticket, at in issued.values_list("ticket", "claimed_at"):
        assert ticket
        # Clocks differ a little between servers, and the curve must not run backwards.
        before = blocks[-1]["last"] if blocks else at
        at, count, reached = max(at, before), ticket - reached, ticket
        blocks.append({"count": count, "first": before if count > 1 else at, "last": at})
    return chart_of(pool, blocks) if blocks else None
