"""What a claim looks like to its holder, with buttons that name the state they were drawn for."""

from datetime import timedelta
from html import escape

from django.utils import timezone

from bot import buttondata
from bot.claims import prices
from bot.claims.extensions import EXTENSIONS, Occasion, details_of, first, worded
from bot.claims.links import claim_data
from bot.claims.parties import with_fewer_seats, with_seats
from bot.claims.texts import applying, cards, endings, holds, parties
from bot.telegram.markup import Text
from bot.words.phrases import Phrase
from bot.words.values import Code, Html, Value
from bot.words.voice import Button, Voice
from pools.admission import refusal_to_cancel
from pools.books import time_allowed
from pools.models import Claim, Payment, Reason
from pools.validators import PLACEHOLDER

State = Claim.State


# A granted slot without a code, and with one.
_GRANTED = {
    Occasion.NEWS: (cards.WON, cards.WON_CODE),
    Occasion.PROMOTED: (cards.PROMOTED, cards.PROMOTED_CODE),
    Occasion.ACCEPTED: (cards.WON, cards.WON_CODE),
    Occasion.APPROVED: (cards.WON, cards.WON_CODE),
    Occasion.PAID: (cards.PAID, cards.PAID_CODE),
    Occasion.CODE_REPLACED: (cards.YOURS, cards.REPLACED_CODE),
    Occasion.CLAIMED_AGAIN: (cards.ALREADY, cards.ALREADY_CODE),
    Occasion.LOOKED_UP: (cards.YOURS, cards.YOURS_CODE),
}
_OCCASIONS: dict[str, Occasion] = {
    Reason.WAITLIST: Occasion.PROMOTED,
    Reason.RESERVE: Occasion.PROMOTED,
    Reason.ACCEPTED: Occasion.ACCEPTED,
    Reason.PAID: Occasion.PAID,
    Reason.APPROVED: Occasion.APPROVED,
    Reason.RESTORED: Occasion.RESTORED,
    Reason.GREW: Occasion.RESIZED,
    Reason.SHRANK: Occasion.RESIZED,
}
_ASKED_FOR = (Occasion.CLAIMED_AGAIN, Occasion.LOOKED_UP)
# By the ledger's reason: without a refund, and with one. An expiry's reason is the state it ended.
_ENDINGS: dict[str, tuple[Phrase, Phrase]] = {
    State.OFFERED: (endings.OFFER_LAPSED, endings.OFFER_LAPSED),
    State.HELD: (endings.HOLD_LAPSED, endings.HOLD_LAPSED),
    State.WAITING: (endings.LINE_ENDED, endings.LINE_ENDED),
    Reason.CANCELLED: (endings.CANCELLED, endings.CANCELLED_REFUND),
    Reason.DECLINED: (endings.DECLINED, endings.DECLINED),
    Reason.LEFT: (endings.LEFT, endings.LEFT),
    Reason.REFUNDED: (endings.REFUNDED, endings.REFUNDED),
    Reason.CALLED_OFF: (endings.CALLED_OFF, endings.CALLED_OFF_REFUND),
    Reason.RESTORED: (endings.RESTORED, endings.RELEASED_REFUND),
    State.APPLIED: (applying.UNDECIDED, applying.UNDECIDED),
    Reason.RETRACTED: (applying.RETRACTED, applying.RETRACTED),
    Reason.MAY_APPLY: (applying.MAY_APPLY, applying.MAY_APPLY),
    Reason.SWITCHED: (endings.SWITCHED, endings.SWITCHED),
    Reason.NEEDED_SLOT_ENDED: (endings.NEEDED_ENDED, endings.NEEDED_ENDED_REFUND),
    Reason.BANNED: (endings.BANNED, endings.RELEASED_REFUND),
}
_LAPSES: dict[str, Phrase] = {
    Claim.Awaits.ANSWERS: holds.UNANSWERED,
    Claim.Awaits.PAYMENT: holds.UNPAID,
    Claim.Awaits.CONFIRMATION: holds.UNCONFIRMED,
}


def occasion_of(reason: str) -> Occasion:
    return _OCCASIONS.get(reason, Occasion.NEWS)


def card_of(claim: Claim, occasion: Occasion, place: int = 0) -> Text:
    """A live claim with its code and buttons, for its holder's private chat alone."""
    voice, is_resized = Voice.to(claim.holder, claim.pool), occasion is Occasion.RESIZED
    card = _of_state(voice, claim, Occasion.LOOKED_UP if is_resized else occasion, place)
    if occasion is Occasion.APPROVED:
        card = voice.preceded(voice.line(applying.APPROVED), _with_note(voice, card, claim))
    if due := prices.due_at_door(voice, claim):
        card = voice.extended(card, due)
    card = with_seats(voice, card, claim, has_changed=is_resized)
    if details := details_of(voice, claim.pool):
        card = voice.extended(card, details)
    for each in EXTENSIONS:
        card = each.extend(voice, claim, card)
    return card


def _of_state(voice: Voice, claim: Claim, occasion: Occasion, place: int) -> Text:
    if claim.state == State.GRANTED:
        return _granted(voice, claim, occasion)
    if claim.state == State.OFFERED:
        special = first(each.offer(voice, claim, occasion) for each in EXTENSIONS)
        offer = special or _offered(voice, claim, occasion)
        price = prices.elsewhere(voice, claim.pool)
        return voice.extended(offer, price) if price else offer
    if claim.state == State.HELD:
        return _held(voice, claim) if claim.has_invoice else _held_otherwise(voice, claim)
    if claim.state == State.APPLIED:
        return voice.message(
            applying.APPLIED, [cancel_button(voice, applying.RETRACT_BUTTON, claim)]
        )
    joined = parties.JOINED_LINE if claim.party > 1 else cards.JOINED_LINE
    news = cards.BACK_IN_LINE if occasion is Occasion.RESTORED else joined
    phrase = cards.IN_LINE if occasion in _ASKED_FOR else news
    return voice.message(phrase, [cancel_button(voice, cards.LEAVE_BUTTON, claim)], place=place)


def ending_of(claim: Claim, reason: str, payment: Payment | None) -> Text:
    voice = Voice.to(claim.holder, claim.pool)
    text = first(each.ending(voice, claim, reason) for each in EXTENSIONS)
    text = text or _ending(voice, claim, reason, payment)
    more = first(each.postscript(voice, claim, reason) for each in EXTENSIONS)
    return voice.extended(text, more) if more else text


def approval_of(claim: Claim) -> Text:
    voice = Voice.to(claim.holder, claim.pool)
    return _with_note(voice, voice.message(applying.APPROVED), claim)


def _with_note(voice: Voice, text: Text, claim: Claim) -> Text:
    return voice.extended(text, voice.line(applying.NOTE, note=claim.note)) if claim.note else text


def _ending(voice: Voice, claim: Claim, reason: str, payment: Payment | None) -> Text:
    if claim.state == State.DECLINED:
        return _with_note(voice, voice.message(applying.DECLINED), claim)
    plain, with_refund = _ENDINGS.get(reason, (endings.RELEASED, endings.RELEASED_REFUND))
    if reason == State.HELD:
        plain = _LAPSES.get(claim.awaits, plain)
    has_lapsed = claim.state == State.EXPIRED and reason != State.APPLIED
    may_return = has_lapsed or reason in (Reason.CANCELLED, Reason.RETRACTED, Reason.MAY_APPLY)
    may_return = may_return and not claim.pool.line_has_ended(timezone.now())
    again = claim_data(claim.pool, claim.party if claim.party > 1 else None)
    buttons = [voice.button(endings.AGAIN_BUTTON, again)] if may_return else []
    buttons += [button for each in EXTENSIONS for button in each.ending_buttons(voice, claim)]
    if payment:
        return voice.message(with_refund, buttons, price=payment.amount)
    return voice.message(plain, buttons)


def question_about(claim: Claim) -> Text:
    """The second tap of a double tap lands on the lowest button, so that one keeps the slot."""
    voice = Voice.to(claim.holder, claim.pool)
    buttons = [
        voice.button(cards.GIVE_UP_BUTTON, buttondata.of_state("giveup", claim)),
        voice.button(cards.KEEP_BUTTON, buttondata.of_state("keep", claim)),
    ]
    if claim.state == State.GRANTED and claim.price_stars:
        return voice.message(cards.REFUND_QUESTION, buttons, price=claim.price_stars)
    question = voice.message(worded(claim, cards.GIVE_UP_QUESTION), buttons)
    if claim.is_bought:
        return voice.extended(question, voice.line(holds.WILL_BE_REPAID, amount=claim.price))
    # Often it is only one of the party who cannot come.
    return with_fewer_seats(voice, question, claim)


def cancel_button(voice: Voice, label: Phrase, claim: Claim) -> Button:
    return voice.button(label, buttondata.of_state("cancel", claim))


def _granted(voice: Voice, claim: Claim, occasion: Occasion) -> Text:
    values: dict[str, Value] = {"name": claim.holder.name, "code": "", "ticket": str(claim.ticket)}
    buttons = [button for each in EXTENSIONS for button in each.buttons(voice, claim)]
    if claim.code:
        values["code"] = Code(claim.code.value)
        copy = {"text": claim.code.value}
        buttons.append({"text": voice.plain(cards.COPY_BUTTON), "copy_text": copy})
    elif not refusal_to_cancel(claim):
        label = cards.REFUND_BUTTON if claim.price_stars else cards.CANCEL_BUTTON
        buttons.append(cancel_button(voice, worded(claim, label), claim))

    phrase = worded(claim, _GRANTED[occasion][bool(claim.code)], occasion)
    # The winning message is for every language, so words for this very language beat it.
    if not claim.pool.win_message or voice.is_pools_own(phrase) or phrase is cards.REPLACED_CODE:
        return voice.message(phrase, buttons, **values)
    words = _own_words(voice, claim.pool.win_message, values)
    if claim.code and "{code}" not in claim.pool.win_message:
        words = voice.line(cards.OWN_WORDS_CODE, message=words, code=values["code"])
    if occasion is Occasion.CLAIMED_AGAIN:
        words = voice.line(cards.OWN_WORDS_ALREADY, message=words)
    # A message that is only the name of someone who has none would be empty.
    if not words.source:
        return voice.message(phrase, buttons, **values)
    return voice.join([words], buttons)


def _own_words(voice: Voice, plain_text: str, values: dict[str, Value]) -> Html:
    source = PLACEHOLDER.sub(lambda found: voice.show(found[1], values), escape(plain_text))
    return Html(source.strip())


def _offered(voice: Voice, claim: Claim, occasion: Occasion) -> Text:
    pool, price = claim.pool, claim.pool.price_stars * claim.party
    buttons = [
        voice.button(cards.ACCEPT_BUTTON, buttondata.of_claim("accept", claim)),
        cancel_button(voice, cards.DECLINE_BUTTON, claim),
    ]
    duration = timedelta(seconds=pool.offer_seconds or pool.hold_seconds)
    until = claim.expires_at if occasion in _ASKED_FOR else None
    if pool.line_has_ended(timezone.now() + duration):
        until = until or pool.kind.waitlist_end
    if until:
        phrase = cards.PRICED_OFFER_UNTIL if pool.price_stars else cards.OFFER_UNTIL
        return voice.message(phrase, buttons, price=price, time=until)
    phrase = cards.PRICED_OFFER if pool.price_stars else cards.OFFER
    return voice.message(phrase, buttons, price=price, duration=duration)


def _held_otherwise(voice: Voice, claim: Claim) -> Text:
    """A hold that waits for answers, for a payment outside Telegram, or for a backend's word."""
    pool, phrase = claim.pool, holds.HELD_FOR[claim.awaits]
    parts = [voice.line(phrase, amount=claim.price)]
    buttons = [cancel_button(voice, cards.CANCEL_BUTTON, claim)]
    if claim.awaits == Claim.Awaits.PAYMENT:
        parts += [Html(escape(pool.pay_note.strip()))] if pool.pay_note.strip() else []
        parts.append(voice.line(holds.REFERENCE, reference=Code(claim.reference)))
        if pool.pay_url:
            buttons.insert(
                0, voice.link(holds.PAY_BUTTON, pool.pay_link(claim.reference, claim.price))
            )
    # Its clock stands still until this card has been sent.
    allowed = time_allowed(pool, claim)
    until = claim.expires_at or min(filter(None, [timezone.now() + allowed, pool.kind.end]))
    # A transfer takes days, and so needs a date. So does a hold that an event's end cuts short.
    has_date = claim.expires_at or claim.awaits == Claim.Awaits.PAYMENT or until == pool.kind.end
    parts.append(
        voice.line(holds.UNTIL, time=until)
        if has_date
        else voice.line(holds.WITHIN, duration=allowed)
    )
    return voice.join(parts, buttons)


def _held(voice: Voice, claim: Claim) -> Text:
    buttons = [
        voice.button(cards.INVOICE_BUTTON, buttondata.of_claim("invoice", claim)),
        cancel_button(voice, cards.CANCEL_BUTTON, claim),
    ]
    if until := claim.expires_at:
        return voice.message(cards.HELD_UNTIL, buttons, price=claim.price_stars, time=until)
    return voice.message(cards.HELD, buttons, price=claim.price_stars)
