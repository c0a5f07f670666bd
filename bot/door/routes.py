"""Asking for a pass, by its button or by /pass. It changes nothing, so it locks no pool."""

from django.utils import timezone

from bot.claims.buttons import pool_of_claim, stale_button
from bot.claims.routes import MAX_CARDS, no_such_pool
from bot.claims.texts import refusals
from bot.door import texts as door
from bot.door.cards import pass_picture
from bot.models import Message
from bot.turns import Response, Route, Turn
from pools.models import Claim


def show(turn: Turn) -> Response:
    request = turn.request
    if not request.is_private:
        return turn.say("pass: not in private", refusals.PRIVATE_ONLY)
    granted = turn.holder.claims.filter(state=Claim.State.GRANTED, pool__called_off_at=None)
    granted = granted.select_related("pool")
    if not turn.pool:
        if request.is_press:
            return stale_button(turn)
        if request.slug:
            return no_such_pool(turn)
        events = granted.exclude(pool__starts_at=None).order_by("pool__starts_at")
        coming = [claim for claim in events if not claim.pool.is_over(timezone.now())][:MAX_CARDS]
        if not coming:
            return turn.say("pass: none", door.NO_PASSES)
        # The pass for the next event is sent last, so that it is in view when the chat opens.
        return Response("pass", [_picture(turn, claim) for claim in reversed(coming)])
    # The button of a claim that has ended shows the pass of the one that followed it.
    if not (claim := granted.filter(pool=turn.pool).first()):
        return turn.say(f"{turn.pool.slug}: no pass", door.NO_PASS)
    outcome = f"{turn.pool.slug}: pass"
    response = turn.note(outcome, door.PASS_COMING) if request.is_press else Response(outcome)
    response.replies = [_picture(turn, claim)]
    return response


def _picture(turn: Turn, claim: Claim) -> Message:
    reply = turn.reply(pass_picture(turn.voice.about(claim.pool), claim))
    reply.claim, reply.drawn_for = claim, claim.standing
    return reply


COMMAND = Route(show, locks=lambda turn: None)
BUTTON = Route(show, find_pool=pool_of_claim, locks=lambda turn: None)
