"""Claiming, cancelling and looking at slots.

A change is told by `bot.claims.notices`, whoever caused it. These handlers say only what changed
nothing, and what must be said where the person asked.
"""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from bot import wording
from bot.claims.gate import required_chats
from bot.identity import deep_link
from bot.models import Gate, Message
from bot.payments.invoices import invoice_for
from bot.requests import Request
from bot.visits import Response, Route, Visit, press_answer
from pools import claiming
from pools.books import open_books
from pools.claiming import Claimant, Result
from pools.deadlines import stop_clocks
from pools.errors import Refusal
from pools.locks import lock_pools
from pools.models import Claim, Holder, Pool

State = Claim.State
# A card is a message, and a chat takes one a second.
MAX_CARDS = 10


def claim(pool: Pool, visits: Sequence[Visit]) -> list[Response]:
    """Serve a crowd of different people in one pool."""
    if pool.waitlist and not pool.remaining and any(t.request.action == "/start" for t in visits):
        # Someone in line may be opening the chat for the first time. A promotion that raced with
        # this would find them unreachable, while they would be told that they still wait.
        lock_pools([pool.pk])
    claimants = [Claimant(visit.holder, visit.request.member) for visit in visits]
    results = claiming.claim_slots(pool, claimants, "holder")
    places = claiming.places_in_line([result.claim for result in results if result.claim])
    refusals: dict[tuple[Refusal, bool], Any] = {}
    responses = []
    for visit, result in zip(visits, results, strict=True):
        if result.claim:
            responses.append(_about_claim(visit, result.claim, result.changed, places))
        elif result.refusal:
            # Most of a crowd is refused in the same words, so they are rendered once.
            key = (result.refusal, visit.request.is_press)
            if key not in refusals:
                refusals[key] = _word_refusal(pool, *key)
            outcome = f"{pool.slug}: {result.refusal}"
            if visit.request.is_press:
                responses.append(Response(outcome, answer=refusals[key]))
            else:
                responses.append(Response(outcome, [visit.reply(refusals[key])]))
    return responses


def no_such_pool(visit: Visit) -> Response:
    return visit.say("no such pool", "refusal")


def stale_button(visit: Visit) -> Response:
    return visit.say("stale button", "refusal", refusal="stale_button")


def accept(visit: Visit) -> Response:
    if not visit.pool:
        return stale_button(visit)
    with open_books(visit.pool.pk, "holder") as books:
        offer = books.live_claim(visit.holder)
    if not offer or offer.pk != visit.request.claim_id:
        return stale_button(visit)
    return claim(books.pool, [visit])[0]


def cancel(visit: Visit) -> Response:
    request, pool = visit.request, visit.pool
    if not pool and request.is_press:
        return stale_button(visit)
    if not pool:
        return (
            no_such_pool(visit)
            if request.slug
            else visit.say("which?", "chat", topic="which_claim")
        )
    result: Result = claiming.cancel(pool.pk, visit.holder, request.claim_id)
    if result.refusal == Refusal.NO_CLAIM and request.is_press:
        return stale_button(visit)
    if result.refusal or not result.claim:
        return visit.say(
            f"{pool.slug}: {result.refusal}", "refusal", refusal=result.refusal, pool=pool
        )
    return _about_claim(visit, result.claim, True, {})


def send_invoice(visit: Visit) -> Response:
    hold = visit.holder.claims.filter(pk=visit.request.claim_id or 0, state=State.HELD).first()
    if not hold or not visit.request.is_private:
        return stale_button(visit)
    text = wording.render_line("chat", topic="invoice_coming")
    invoices = _invoice(visit, hold, _invoice_states(hold))
    return Response(f"{hold.pool.slug}: invoice", invoices, press_answer(text, alert=False))


def mine(visit: Visit) -> Response:
    if not visit.request.is_private:
        return visit.say("mine: not in private", "chat", topic="private_only")
    live = visit.holder.claims.filter(state__in=Claim.LIVE).select_related("pool", "code")
    claims = list(live.order_by("-pk")[: MAX_CARDS + 1])
    if not claims:
        return visit.say("mine: nothing", "chat", topic="nothing_yet")
    places = claiming.places_in_line(claims)
    cards = [_card(visit, claim, places) for claim in reversed(claims[:MAX_CARDS])]
    if len(claims) > MAX_CARDS:
        cards.append(visit.reply(wording.render("chat", topic="more_claims").params()))
    return Response("mine", cards)


def _word_refusal(pool: Pool, refusal: Refusal, is_press: bool) -> dict[str, Any]:
    context: dict[str, Any] = {"pool": pool, "refusal": refusal}
    if refusal == Refusal.NOT_MEMBER:
        gate = Gate.objects.filter(pk=pool.required_chat).first() or Gate()
        # Never the chat's own invite link: whoever can see a private chat's link can join it.
        username = gate.username or pool.required_chat.partition("@")[2]
        context["join_url"] = pool.join_url or (username and f"https://t.me/{username}")
        context["chat_name"] = f"@{username}" if username else pool.join_url or gate.title
    if is_press:
        return press_answer(wording.render_line("refusal", **context))
    return wording.render("refusal", **context).params()


def _about_claim(visit: Visit, claim: Claim, changed: bool, places: dict[int, int]) -> Response:
    request = visit.request
    response = Response(f"{claim.pool.slug}: {'' if changed else 'already '}{claim.state}")
    will_be_told = claim.state == State.WAITING and visit.contacts.is_reachable(visit.holder)
    needs_link = claim.is_live and not request.is_private and not will_be_told
    link = deep_link(visit.bot_username, claim.pool.slug) if needs_link else ""
    brief = {"claim": claim, "changed": changed, "place": places.get(claim.pk), "link": link}

    if request.is_press:
        text = wording.render_line("brief", **brief)
        response.answer = press_answer(text, alert=not request.is_private, url=link)
    if not request.is_private:
        if not request.is_press:
            reply = visit.reply(wording.render("brief", **brief).params())
            if changed and claim.state in Claim.TAKING:
                # It may be all that they hear of their slot, so no flood may push it out.
                reply.key = f"won-in-group:{claim.pk}"
            response.replies = [reply]
    elif not changed and claim.state == State.HELD:
        states = _invoice_states(claim)
        if states & {Message.State.SENT, Message.State.UNKNOWN}:
            response.replies = [_card(visit, claim, places)]
        else:
            response.replies = _invoice(visit, claim, states)
    elif not changed and not (request.is_press and claim.collected_at):
        response.replies = [_card(visit, claim, places)]
    return response


def _card(visit: Visit, claim: Claim, places: dict[int, int]) -> Message:
    """A claim with its code and buttons, for the holder's private chat alone."""
    first_look = claim.state == State.GRANTED and not claim.collected_at
    claiming.collect([claim])
    text = wording.render_claim(claim, first_look=first_look, place=places.get(claim.pk))
    card = visit.reply(text.params())
    card.claim = claim
    if first_look:
        card.kind, card.needs_pointer = Message.Kind.NEWS, True
    return card


def _invoice_states(hold: Claim) -> set[str]:
    return set(hold.messages.filter(kind=Message.Kind.INVOICE).values_list("state", flat=True))


def _invoice(visit: Visit, hold: Claim, earlier: set[str]) -> list[Message]:
    if earlier & set(Message.PENDING):
        return []
    if not earlier:
        # They won in a channel before starting the bot. This invoice too may be held up.
        with open_books(hold.pool_id, "holder") as books:
            current = books.claims.filter(pk=hold.pk, state=State.HELD).first()
            if not current:
                return []
            stop_clocks([current])
    return [invoice_for(hold, visit.request.user.id, first=not earlier)]


def pool_of_button(request: Request) -> Pool | None:
    # Anyone can forge a button's data, so the claim must be the presser's own.
    own = Claim.objects.filter(pk=request.claim_id or 0, holder__key=Holder.key_of(request.user.id))
    return Pool.objects.filter(pk__in=own.values("pool")).first()


def _unless_shut(visit: Visit) -> int | None:
    """A pool that is shut may be locked for a long while, and its refusals need not wait."""
    return visit.pool.pk if visit.pool and not visit.pool.shut_because(timezone.now()) else None


CLAIM = Route(no_such_pool, claim, gate=required_chats, locks=_unless_shut, ordered=True)
