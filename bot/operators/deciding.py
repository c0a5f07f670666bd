"""Going through a pool's applications, and through those who have yet to pay, one card each."""

from collections.abc import Sequence

from django.db.models import QuerySet

from bot.guests.names import label_of
from bot.operators import access, cards, prompts
from bot.operators import texts as words
from bot.operators.deeds import YES, Deed
from bot.turns import Response
from bot.words.phrases import Phrase
from bot.words.values import Code, Html, as_html
from bot.words.voice import Button, cut
from pools.approvals import deciding
from pools.errors import Refused
from pools.models import Claim
from pools.receipts import confirming
from pools.receipts.models import Receipt

State = Claim.State
# Five questions with answers of this length still fit in one message.
LONGEST_ANSWER = 500
OUTCOMES: dict[str, Phrase] = {
    State.WAITING: words.APPROVED_TO_WAIT,
    State.DECLINED: words.DECLINED,
}


def applicants(deed: Deed, above: Sequence[Html] = ()) -> Response:
    if not (claim := _next(cards.applications(deed.pool), deed.about)):
        return _none_left(deed, words.NO_APPLICANTS, above)
    count = cards.applications(deed.pool).count()
    lines = [*above, deed.voice.line(words.APPLICANT, name=label_of(claim), count=count)]
    for answer in claim.answers.exclude(text="").order_by("pk")[:5]:
        given = cut(access.masked(answer.text, claim.holder, deed.user), LONGEST_ANSWER)
        question, given = (as_html(each, deed.voice.language) for each in (answer.question, given))
        lines.append(Html(f"{question}\n<blockquote>{given}</blockquote>"))
    choices = {"approve": words.APPROVE_BUTTON, "decline": words.DECLINE_BUTTON}
    return _card(deed, claim, lines, _buttons(deed, claim, choices, "applicants", count))


def decide(deed: Deed) -> Response:
    """An approval can be undone by releasing the slot, unless a code has gone with it."""
    claim, approves = _claim_of(deed), deed.name == "approve"
    if not deed.is_confirmed and claim.state == State.APPLIED:
        if not approves:
            return _ask(deed, claim, words.ASK_DECLINE, words.DECLINE_BUTTON)
        if deed.pool.uses_codes:
            return _ask(deed, claim, words.ASK_APPROVE, words.APPROVE_BUTTON)
    was_open = claim.state == State.APPLIED
    claim = (deciding.approve if approves else deciding.decline)(claim, deed.actor)
    if was_open:
        access.note(deed.user, claim, f"{'Approved' if approves else 'Declined'} from Telegram.")
    deed.use_up_button()
    return applicants(deed, [deed.voice.line(OUTCOMES.get(claim.state, words.APPROVED))])


def payers(deed: Deed, above: Sequence[Html] = ()) -> Response:
    if not (claim := _next(cards.unpaid(deed.pool), deed.about)):
        return _none_left(deed, words.NO_PAYERS, above)
    count = cards.unpaid(deed.pool).count()
    lines = [*above, _about_payment(deed, claim, words.PAYER, count=count)]
    buttons = _buttons(deed, claim, {"paid": words.PAID_BUTTON}, "payers", count)
    return _card(deed, claim, lines, buttons)


def mark_paid(deed: Deed) -> Response:
    if not (claim := _claim_of(deed)).price:
        raise Refused("This claim has no price outside Telegram.")
    if not deed.is_confirmed:
        question = _about_payment(deed, claim, words.ASK_PAID)
        return _card(deed, claim, [question], deed.yes_or_no(words.PAID_BUTTON, claim.pk))
    is_kept = confirming.confirm(claim, deed.actor).state == Receipt.State.KEPT
    if not claim.is_paid:
        access.note(deed.user, claim, "Marked as paid from Telegram.")
    return payers(deed, [deed.voice.line(words.PAID if is_kept else words.PAID_TOO_LATE)])


def _about_payment(deed: Deed, claim: Claim, phrase: Phrase, **values: int) -> Html:
    reference = Code(claim.reference)
    return deed.voice.line(
        phrase, name=label_of(claim), amount=claim.price, reference=reference, **values
    )


def _claim_of(deed: Deed) -> Claim:
    if claim := deed.pool.claims.filter(pk=deed.about).select_related("holder").first():
        return claim
    raise Refused("There is no such claim.")


def _next(claims: QuerySet[Claim], after: int) -> Claim | None:
    """After the last one it goes round to those that were skipped."""
    claims = claims.select_related("holder").order_by("pk")
    return claims.filter(pk__gt=after).first() or claims.first()


def _buttons(
    deed: Deed, claim: Claim, choices: dict[str, Phrase], onward: str, count: int
) -> list[Button]:
    offered = {name: label for name, label in choices.items() if access.may(deed.user, name)}
    offered |= {onward: words.NEXT_BUTTON} if count > 1 else {}
    return [deed.button(label, name, claim.pk) for name, label in offered.items()]


def _ask(deed: Deed, claim: Claim, question: Phrase, label: Phrase) -> Response:
    yes = deed.button(label, YES + deed.name, claim.pk)
    no = deed.button(words.NO_BUTTON, "applicants", claim.pk - 1)
    return _card(deed, claim, [deed.voice.line(question, name=label_of(claim))], [yes, no])


def _card(deed: Deed, claim: Claim, lines: Sequence[Html], buttons: Sequence[Button]) -> Response:
    params = deed.voice.join(lines, buttons).params()
    params["link_preview_options"] = {"is_disabled": True}
    return deed.answer(deed.name, prompts.naming(deed.chat_id, claim.holder, params))


def _none_left(deed: Deed, phrase: Phrase, above: Sequence[Html]) -> Response:
    lines = [*above, deed.voice.line(phrase)]
    return deed.show(deed.name, Html("\n".join(line.source for line in lines)))
