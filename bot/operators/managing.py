"""/manage and its buttons: finding the pool that is meant, and passing the deed on."""

from collections.abc import Callable
from functools import partial

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from bot import buttondata
from bot.claims.buttons import stale_button
from bot.claims.routes import no_such_pool
from bot.events import series
from bot.guests.listing import guest_list
from bot.operators import access, cards, deciding, steering, telling
from bot.operators import texts as words
from bot.operators.deeds import YES, Deed
from bot.operators.prompts import Prompt
from bot.requests import Request
from bot.turns import Response, Turn, quietly
from pools.errors import Refused
from pools.models import Claim, Lineup, Pool
from pools.receipts.confirming import claim_with

DEEDS: dict[str, Callable[[Deed], Response]] = {
    "counts": lambda deed: deed.show("counts"),
    "guests": lambda deed: deed.answer(
        "guest list", *guest_list(deed.voice, deed.pool, deed.chat_id)
    ),
    "pause": steering.switch,
    "resume": steering.switch,
    "draw": steering.draw,
    "capacity": steering.capacity,
    "applicants": deciding.applicants,
    "approve": deciding.decide,
    "decline": deciding.decide,
    "payers": deciding.payers,
    "paid": deciding.mark_paid,
    "tell": telling.tell,
}
# The deeds that ask for something to be typed.
TYPED = ("capacity", "tell")


def command(turn: Turn, user: User) -> Response:
    name = turn.request.action.removeprefix("/")
    name = name if name in DEEDS else "counts"
    if not access.may(user, name):
        return not_allowed(turn, name)
    if not turn.request.slug:
        which = cards.choice_of_pools(turn.voice)
        return Response("operator: which pool?", [turn.reply(which.params())])
    if not turn.pool:
        lineup = Lineup.objects.filter(slug=turn.request.slug).first()
        return _which_option(turn, lineup, name) if lineup else no_such_pool(turn)
    if series.names_a_series(turn):
        which = cards.choice_of_dates(turn.voice, turn.pool, name)
        return Response("operator: which date?", [turn.reply(which.params())])
    return _do(Deed(turn, user, turn.pool, name))


def paid(turn: Turn, user: User) -> Response:
    """`/paid REFERENCE`, which also finds a hold that has lapsed."""
    if not access.may(user, "paid"):
        return not_allowed(turn, "paid")
    if not (claim := _claim_referred_to(turn.request)):
        return turn.say("operator: no such reference", words.NO_SUCH_REFERENCE)
    return _do(Deed(turn, user, claim.pool, "paid", about=claim.pk))


def press(turn: Turn, user: User) -> Response:
    if not (pressed := _pressed(turn.request)):
        return stale_button(turn)
    if pressed.deed == cards.OPTIONS and (
        lineup := Lineup.objects.filter(pk=pressed.pool_id).first()
    ):
        may = access.may(user, "counts")
        return _which_option(turn, lineup, "counts") if may else not_allowed(turn, "counts")
    name = "counts" if pressed.deed == "no" else pressed.deed.removeprefix(YES)
    if name not in DEEDS or not turn.pool:
        return stale_button(turn)
    is_confirmed = pressed.deed.startswith(YES)
    deed = Deed(turn, user, turn.pool, name, is_confirmed, pressed.about, pressed.amount)
    if is_confirmed or pressed.deed == "no":
        deed.use_up_button()
    return _do(deed)


def hear(turn: Turn, user: User, prompt: Prompt) -> Response:
    """What is typed changes nothing by itself, and leads to a question with buttons."""
    deed, message = (
        Deed(turn, user, Pool.objects.get(pk=prompt.subject), prompt.topic),
        turn.request.message,
    )
    assert message
    if prompt.topic == "tell":
        return _do(deed, partial(telling.hear_text, message=message))
    return _do(deed, partial(steering.hear_capacity, text=message.text.strip()))


def not_allowed(turn: Turn, deed: str) -> Response:
    return turn.say(f"operator: may not {deed}", words.NOT_ALLOWED)


def pool_of_button(request: Request) -> Pool | None:
    pressed = _pressed(request)
    if not pressed or pressed.deed == cards.OPTIONS:
        return None
    return Pool.objects.filter(pk=pressed.pool_id).first()


def _do(deed: Deed, act: Callable[[Deed], Response] | None = None) -> Response:
    if not access.may(deed.user, deed.name):
        return not_allowed(deed.turn, deed.name)
    try:
        with transaction.atomic():
            return (act or DEEDS[deed.name])(deed)
    except (Refused, ValidationError) as error:
        why = " ".join(error.messages) if isinstance(error, ValidationError) else str(error)
        refusal = deed.voice.message(words.REFUSED, reason=why)
        return deed.answer(f"{deed.name} refused", deed.turn.reply(refusal.params()))


def _which_option(turn: Turn, lineup: Lineup, deed: str) -> Response:
    which = cards.choice_of_options(turn.voice, lineup, deed)
    return Response(f"{lineup.slug}: which option?", [turn.reply(which.params())], quietly(turn))


def _pressed(request: Request) -> buttondata.OperatorPress | None:
    return buttondata.read_manage(request.sighting.button_data) if request.sighting else None


def _claim_referred_to(request: Request) -> Claim | None:
    """A bank may have put spaces into the reference."""
    _, *parts = request.message.text.split() if request.message else [""]
    return claim_with("".join(parts))
