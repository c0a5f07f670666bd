"""Choosing the size of a party, and saying it."""

from collections.abc import Callable, Iterable

from bot import buttondata
from bot.claims.links import claim_data
from bot.claims.texts import holds
from bot.claims.texts import parties as words
from bot.claims.texts.cards import CLAIM_BUTTON
from bot.requests import Request
from bot.telegram.markup import Narrow, Text
from bot.turns import Response, Turn
from bot.words.phrases import Phrase
from bot.words.voice import Button, Voice
from pools.admission import refusal_to_cancel
from pools.claiming import UNDECIDED, Result
from pools.errors import Refusal
from pools.models import Claim, Pool

State = Claim.State
# Three rows of buttons. A larger party is asked for by command, or grows by one at a time.
LARGEST_BUTTON = 12
REFUSALS = (Refusal.PARTY_SIZE, Refusal.NO_ROOM)


def size_asked(request: Request, pool: Pool) -> int | None:
    if pool.max_party == 1:
        return request.party or None
    # A free party can grow once its first seat is safe. A priced one has to be asked first.
    if request.party is None and (pool.price_stars or pool.price) and request.is_private:
        return UNDECIDED
    return request.party


def is_sized(claim: Claim) -> bool:
    return claim.party > 1 or claim.pool.max_party > 1


def standing_shown(claim: Claim) -> str:
    """What its card is drawn for."""
    return claim.sized_standing if is_sized(claim) else claim.standing


def with_seats(voice: Voice, card: Text, claim: Claim, *, has_changed: bool) -> Text:
    if not is_sized(claim):
        return card
    phrase = words.SEATS_NOW if has_changed else words.SEATS
    return _with_sizes(voice, card, claim, phrase, _other_sizes(claim))


def with_fewer_seats(voice: Voice, text: Text, claim: Claim) -> Text:
    smaller = [size for size in _other_sizes(claim) if size < claim.party]
    return _with_sizes(voice, text, claim, words.SEATS, smaller) if smaller else text


def _with_sizes(voice: Voice, card: Text, claim: Claim, phrase: Phrase, sizes: list[int]) -> Text:
    buttons = _size_buttons(voice, sizes, lambda size: buttondata.of_state("party", claim, size))
    lines = [voice.plain(phrase, count=claim.party)]
    lines += [voice.plain(words.TO_CHANGE)] if buttons else []
    return Text("\n".join([card.text, "", *lines]), card.entities, [*buttons, *card.buttons])


def in_brief(claim: Claim) -> Phrase | None:
    """None where the usual words say all."""
    if claim.state == State.GRANTED and is_sized(claim):
        return words.YOURS
    phrases: dict[str, Phrase] = {State.HELD: words.HELD, State.WAITING: words.WAITING}
    return phrases.get(claim.state) if claim.party > 1 else None


def post_buttons(voice: Voice, pool: Pool) -> list[Button]:
    """For parties of two and more. The Claim button is for one."""
    return _size_buttons(voice, _sizes_on_offer(pool, pool.room)[1:], _claiming(pool))


def refuse(turn: Turn, pool: Pool, result: Result) -> Response:
    """With a button for each size that would do."""
    voice, request = turn.voice.about(pool), turn.request
    buttons = _size_buttons(voice, _sizes_on_offer(pool, result.room), _claiming(pool, request))
    if result.refusal is Refusal.NO_ROOM and result.claim:
        phrase, count, buttons = words.NO_ROOM_TO_GROW, result.claim.party, []
    elif result.refusal is Refusal.NO_ROOM:
        phrase, count = words.NO_ROOM, result.room
    elif pool.max_party == 1:
        phrase, count = words.ONE_EACH, 1
        buttons = [voice.button(CLAIM_BUTTON, claim_data(pool, None, request))]
    else:
        phrase = words.HOW_MANY_PRICED if pool.price_stars else words.HOW_MANY
        phrase = holds.HOW_MANY if pool.price else phrase
        count = pool.max_party
    response = turn.say(
        f"{pool.slug}: {result.refusal}",
        phrase,
        count=count,
        price=pool.price_stars,
        amount=pool.price,
    )
    if buttons and (request.is_private or not request.is_press):
        question = voice.message(
            phrase, buttons, count=count, price=pool.price_stars, amount=pool.price
        )
        response.replies = [turn.reply(question.params())]
        if response.answer:
            response.answer["show_alert"] = False
    return response


def _sizes_on_offer(pool: Pool, room: int) -> range:
    most = max(pool.capacity, 1) if pool.waitlist or pool.needs_approval else room
    return range(1, min(pool.max_party, most, LARGEST_BUTTON) + 1)


def _other_sizes(claim: Claim) -> list[int]:
    pool, size = claim.pool, claim.party
    if claim.is_priced or claim.state == State.OFFERED or refusal_to_cancel(claim):
        return []
    is_gift = claim.state == State.GRANTED and (pool.price_stars or pool.price)
    is_approved = pool.needs_approval and claim.state != State.APPLIED
    most = size if is_gift or is_approved else max(size, min(pool.max_party, pool.capacity))
    sizes = {*range(1, LARGEST_BUTTON + 1), size - 1, size + 1} - {size}
    return sorted(each for each in sizes if 1 <= each <= most)


def _claiming(pool: Pool, request: Request | None = None) -> Callable[[int], str]:
    return lambda size: claim_data(pool, size, request)


def _size_buttons(voice: Voice, sizes: Iterable[int], data: Callable[[int], str]) -> list[Button]:
    """Each names a size and not a step, so a second press changes nothing more."""
    return [Narrow(voice.button(words.SIZE_BUTTON, data(size), count=size)) for size in sizes]
