"""A card's buttons. Each acts only on the state that it was drawn for.

A claim never returns to a state, so its id and a state say exactly what the presser was looking at.
"""

from collections.abc import Callable

from django.utils import timezone

from bot.claims import routes
from bot.claims.answers import card, invoice_unless_queued, question
from bot.claims.extensions import EXTENSIONS, Occasion, first, worded
from bot.claims.parties import standing_shown
from bot.claims.texts import answers, applying, holds
from bot.claims.tidying import tidy_pressed
from bot.models import Message
from bot.requests import Request
from bot.turns import Response, Route, Turn, unowned
from bot.words.phrases import Phrase
from pools.admission import refusal_to_cancel
from pools.books import open_books
from pools.claiming import places_in_line
from pools.kit.bots import of_this_bot
from pools.models import Claim, Holder, Pool

State = Claim.State

_WHERE_IT_STANDS: dict[str, Phrase] = {
    State.GRANTED: answers.OUTDATED_GRANTED,
    State.HELD: answers.OUTDATED_HELD,
    State.OFFERED: answers.OUTDATED_OFFERED,
    State.WAITING: answers.OUTDATED_WAITING,
    State.APPLIED: applying.OUTDATED,
    State.DECLINED: answers.OUTDATED_ENDED,
    State.EXPIRED: answers.OUTDATED_LAPSED,
    State.RELEASED: answers.OUTDATED_ENDED,
}


def stale_button(turn: Turn) -> Response:
    return unowned(turn.say("stale button", answers.OUTDATED))


def claim_route(act: Callable[[Turn, Claim], Response], only_if: str = "") -> Route:
    def handle(turn: Turn) -> Response:
        if not turn.pool or not turn.request.is_private:
            return stale_button(turn)
        # The pool stays locked until the commit, so what is read here holds while it is acted on.
        with open_books(turn.pool.pk, "holder") as books:
            turn.pool, live = books.pool, books.live_claim(turn.holder)
            pressed = books.claims.get(pk=turn.request.claim_id or 0)
        if pressed == live and (only_if or turn.request.drawn_for) in ("", pressed.state):
            return act(turn, pressed)
        return _show_where_it_stands(turn, live or pressed)

    return Route(handle, find_pool=pool_of_claim)


def pool_of_claim(request: Request) -> Pool | None:
    # Anyone can forge a button's data, so the claim must be the presser's own.
    own = Claim.objects.filter(pk=request.claim_id or 0, holder__key=Holder.key_of(request.user.id))
    return Pool.objects.filter(pk__in=own.values("pool")).first()


def _show_where_it_stands(turn: Turn, claim: Claim) -> Response:
    place = places_in_line([claim]).get(claim.pk, 0)
    outcome = f"{claim.pool.slug}: stale button, {claim.state}"
    tidy_pressed(turn.request)
    if special := first(each.outdated(turn, claim, outcome) for each in EXTENSIONS):
        return special
    is_other_hold = claim.state == State.HELD and not claim.has_invoice
    phrase = worded(claim, holds.OUTDATED if is_other_hold else _WHERE_IT_STANDS[claim.state])
    if claim.state == State.EXPIRED and claim.pool.line_has_ended(timezone.now()):
        # It may have been a place in line, which had no time to run out.
        phrase = answers.OUTDATED_ENDED
    response = turn.say(outcome, phrase, place=place)
    lost = [Message.State.CANCELLED, Message.State.FAILED]
    current = claim.messages.filter(of_this_bot(), drawn_for=standing_shown(claim))
    if claim.is_live and not current.exclude(state__in=lost).exists():
        response.replies = [card(turn, claim, Occasion.LOOKED_UP, place)]
    return response


def _cancel(turn: Turn, claim: Claim) -> Response:
    # A button that names no state may be from any earlier one, and nothing is earlier than waiting.
    is_sure = claim.state == State.WAITING or turn.request.drawn_for in Claim.TIMED
    # Their money may be on its way, and a new claim would have another reference.
    is_sure = is_sure and not (claim.state == State.HELD and claim.awaits == Claim.Awaits.PAYMENT)
    if claim.ticket:
        # Whoever withdraws can enter again, but a prize that is declined is gone.
        is_sure = claim.state == State.ENTERED
    if is_sure or refusal_to_cancel(claim):
        return _give_up(turn, claim)
    response = turn.note(f"{claim.pool.slug}: asked to confirm", answers.CONFIRM)
    response.replies = [question(turn, claim)]
    return response


def _give_up(turn: Turn, claim: Claim) -> Response:
    # It may be the list of a bare /cancel, which is no claim's card. Whoever has to keep their
    # seat still needs the button for their pass.
    if not (claim.pool.is_event and refusal_to_cancel(claim)):
        tidy_pressed(turn.request)
    return routes.give_up(turn, claim.pool)


def _keep(turn: Turn, claim: Claim) -> Response:
    tidy_pressed(turn.request)
    return turn.note(f"{claim.pool.slug}: kept", answers.KEPT)


def _claim_again(turn: Turn, claim: Claim) -> Response:
    """Which accepts an offer, or gives a party the size that the button names."""
    return routes.claim(claim.pool, [turn])[0]


def _send_invoice(turn: Turn, hold: Claim) -> Response:
    if not hold.has_invoice:
        return stale_button(turn)
    response = turn.note(f"{hold.pool.slug}: invoice", answers.INVOICE_COMING)
    response.replies = invoice_unless_queued(turn, hold)
    return response


CANCEL = claim_route(_cancel)
GIVE_UP = claim_route(_give_up)
KEEP = claim_route(_keep)
ACCEPT = claim_route(_claim_again, only_if=State.OFFERED)
RESIZE = claim_route(_claim_again)
INVOICE = claim_route(_send_invoice, only_if=State.HELD)
