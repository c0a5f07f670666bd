"""Claiming, cancelling and looking at slots, by command and by a pool's Claim button."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from bot.claims import gating, parties
from bot.claims.answers import about_live_claim, card, question
from bot.claims.cards import cancel_button
from bot.claims.extensions import EXTENSIONS, Occasion, first, warning_about, with_follow_ups
from bot.claims.foresight import foresee
from bot.claims.refusing import Refuser
from bot.claims.texts import answers, cards, links, refusals
from bot.claims.tidying import tidy_pressed_endings
from bot.requests import Request
from bot.turns import Response, Route, Turn, unowned
from bot.words.phrases import Phrase
from pools import claiming
from pools.admission import refusal_of_everyone, refusal_to_cancel
from pools.claiming import Claimant
from pools.errors import Refusal
from pools.kinds import not_over
from pools.links.models import TOKEN
from pools.locks import lock_pools
from pools.models import Claim, Pool, Reason

# A card is a message, and a chat takes one a second.
MAX_CARDS = 10
PAST_EVENTS_SHOWN = timedelta(days=1)
# By the ledger's reason.
_ENDED: dict[str, Phrase] = {Reason.DECLINED: answers.DECLINED, Reason.LEFT: answers.LEFT}


def claim(pool: Pool, crowd: Sequence[Turn]) -> list[Response]:
    """Serve a crowd of different people in one pool."""
    responses = gating.gates.screen(pool, crowd)
    turns = [turn for turn in crowd if turn.holder.pk not in responses]
    is_tight = pool.waitlist and pool.room < pool.max_party
    if is_tight and any(turn.request.action == "/start" for turn in turns):
        # Someone in line may be opening the chat for the first time. A promotion that raced with
        # this would find them unreachable, while they would be told that they still wait.
        lock_pools([pool.pk])
    claimants = [_claimant(turn, pool) for turn in turns]
    answer_at_gate = gating.gates.prepare(pool, turns, claimants)
    results = claiming.claim_slots(pool, claimants, "holder")
    places = claiming.places_in_line([result.claim for result in results if result.claim])
    refuser = Refuser(pool)
    for each in EXTENSIONS:
        responses |= each.answers(pool, turns, results)
    responses |= answer_at_gate(results)
    by_holder = {turn.holder.pk: result for turn, result in zip(turns, results, strict=True)}
    for observe in gating.observers:
        observe(pool, crowd, by_holder)
    used = []
    for turn, result in zip(turns, results, strict=True):
        request, key = turn.request, turn.holder.pk
        if key in responses:
            continue
        if result.refusal in parties.REFUSALS:
            responses[key] = parties.refuse(turn, pool, result)
        elif result.refusal:
            responses[key] = refuser.refuse(turn, result.refusal)
        elif result.claim:
            place = places.get(result.claim.pk, 0)
            responses[key] = about_live_claim(turn, result.claim, result.changed, place)
            used += [request] if request.is_press and request.is_private else []
    tidy_pressed_endings(used)
    return [responses[turn.holder.pk] for turn in crowd]


def _claimant(turn: Turn, pool: Pool) -> Claimant:
    asked = turn.request
    if asked.action == "swap":
        return Claimant(turn.holder, asked.member, token=asked.token, replaces=asked.claim_id)
    party = parties.size_asked(asked, pool)
    return Claimant(
        turn.holder, asked.member, party, resizes=True, source=asked.source, token=asked.token
    )


def no_such_pool(turn: Turn) -> Response:
    is_claim = turn.request.is_claim
    if is_claim and (special := first(each.other_name(turn) for each in EXTENSIONS)):
        return special
    if TOKEN.fullmatch(turn.request.slug):
        return turn.say("no such link", links.UNKNOWN)
    response = turn.say("no such pool", refusals.NO_POOL)
    # Any bot can have start links, and buttons that begin with `claim:`.
    return unowned(response) if turn.request.action in ("/start", "claim") else response


def cancel(turn: Turn) -> Response:
    """With a pool's name it acts at once, unless other slots would end too."""
    if pool := turn.pool:
        return gating.gates.withdraw(turn, pool) or _warn(turn, pool) or give_up(turn, pool)
    return no_such_pool(turn) if turn.request.slug else _offer_what_to_cancel(turn)


def _warn(turn: Turn, pool: Pool) -> Response | None:
    claim = pool.family and claiming.own_claims_in(pool, [turn.holder.pk]).get(turn.holder.pk)
    if not claim or refusal_to_cancel(claim) or not warning_about(turn.voice, claim):
        return None
    if not turn.request.is_private:
        return turn.say("cancel: not in private", refusals.PRIVATE_ONLY)
    return Response(f"{pool.slug}: asked to confirm", [question(turn, claim)])


def give_up(turn: Turn, pool: Pool) -> Response:
    result = claiming.cancel(pool.pk, turn.holder, turn.request.claim_id)
    if refusal := result.refusal:
        return Refuser(pool).refuse(turn, refusal)
    if special := first(each.after_cancel(turn, result) for each in EXTENSIONS):
        return special
    outcome = f"{pool.slug}: {Claim.State.RELEASED}"
    if turn.request.is_private and not turn.request.is_press:
        return Response(outcome)
    return turn.note(outcome, _ENDED.get(result.reason, answers.CANCELLED))


def mine(turn: Turn) -> Response:
    if not turn.request.is_private:
        return turn.say("mine: not in private", refusals.PRIVATE_ONLY)
    claims = _newest_claims(turn, MAX_CARDS + 1)
    past = [claim for each in EXTENSIONS for claim in each.past_claims(turn.holder)]
    if not claims and not past:
        return turn.say("mine: nothing", cards.NOTHING_YET)
    places = claiming.places_in_line(claims)
    shown = [*claims[:MAX_CARDS], *past][::-1]
    special = {k: v for each in EXTENSIONS for k, v in each.replies(turn, shown).items()}
    replies = [
        special.get(each.pk) or card(turn, each, Occasion.LOOKED_UP, places.get(each.pk, 0))
        for each in shown
    ]
    if len(claims) > MAX_CARDS:
        replies.append(turn.reply(turn.voice.message(cards.MORE_CLAIMS).params()))
    return Response("mine", with_follow_ups(replies))


def _offer_what_to_cancel(turn: Turn) -> Response:
    if not turn.request.is_private:
        return turn.say("cancel: not in private", refusals.PRIVATE_ONLY)
    buttons = [
        cancel_button(turn.voice.about(each.pool), cards.WHICH_BUTTON, each)
        for each in _newest_claims(turn, 2 * MAX_CARDS)
        if not refusal_to_cancel(each)
    ]
    if not buttons:
        return turn.say("cancel: nothing", cards.NOTHING_TO_CANCEL)
    which = turn.voice.message(cards.WHICH_TO_CANCEL, buttons)
    return Response("cancel: which?", [turn.reply(which.params())])


def _newest_claims(turn: Turn, most: int) -> list[Claim]:
    live = turn.holder.claims.filter(state__in=Claim.LIVE).select_related("pool", "code")
    # Or a regular's list would soon hold nothing but past evenings.
    recent = Pool.objects.filter(not_over(timezone.now() - PAST_EVENTS_SHOWN))
    live = live.filter(Q(pool__starts_at=None) | Q(pool__in=recent) | Q(code__isnull=False))
    return list(live.order_by("-pk")[:most])


def _unless_all_are_refused(turn: Turn) -> int | None:
    """Such a pool may be locked for a long while, and its refusals need not wait."""
    if not (pool := turn.pool):
        return None
    refusal = refusal_of_everyone(pool, timezone.now())
    if refusal in (Refusal.NOT_OPEN, Refusal.CALLED_OFF):
        return None
    # Even in a pool that is full, paused or closed, a claim can accept an offer, find an overdue
    # hold, or change the size of a party.
    return pool.pk if not refusal or pool.has_clocks or pool.max_party > 1 else None


def _chats_to_ask(requests: Sequence[Request]) -> Sequence[Sequence[str]]:
    return gating.gates.chats_to_ask(requests)


CLAIM = Route(
    no_such_pool,
    claim,
    gate=_chats_to_ask,
    foresee=foresee,
    locks=_unless_all_are_refused,
    ordered=True,
)
