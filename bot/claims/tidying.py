"""Taking the buttons off cards that have been used or are out of date.

This only spares people a useless press: a button is checked against its claim when it is pressed.
"""

from collections.abc import Sequence

from bot.models import Message
from bot.outbox.queue import enqueue
from bot.requests import Request
from pools.kit.bots import bot_id, of_this_bot
from pools.models import Claim

State = Message.State


def tidy_earlier_cards(claims: Sequence[Claim]) -> None:
    """Call it when they have moved on, and before their new cards are queued."""
    # A queued card is included, because a sender may be leasing it at this moment.
    cards = Message.objects.filter(of_this_bot(), claim__in=claims).exclude(
        state__in=[State.CANCELLED, State.FAILED]
    )
    enqueue([_tidy_of(card) for card in cards.order_by("pk") if "reply_markup" in card.params])


def tidy_pressed(request: Request) -> None:
    """Only in private: a message in a group or channel is everybody's."""
    if request.is_private and request.sighting:
        enqueue([_tidy_at(request.sighting.chat_id, request.sighting.message_id)])


def tidy_pressed_endings(requests: Sequence[Request]) -> None:
    """A Claim button is used up if it is that of a claim which ended, and not if it is a list's."""
    pressed = {(r.sighting.chat_id, r.sighting.message_id) for r in requests if r.sighting}
    if not pressed:
        return
    cards = Message.objects.filter(of_this_bot(), chat_id__in=[chat_id for chat_id, _ in pressed])
    known = cards.exclude(claim=None).values_list("chat_id", "telegram_message_id")
    enqueue([_tidy_at(*place) for place in sorted(pressed.intersection(known))])


def _tidy_of(card: Message) -> Message:
    if card.telegram_message_id:
        return _tidy_at(card.chat_id, card.telegram_message_id)
    return Message(chat_id=card.chat_id, kind=Message.Kind.TIDY, target=card, key=f"tidy:{card.pk}")


def _tidy_at(chat_id: int, message_id: int) -> Message:
    params, key = {"message_id": message_id}, f"tidy:{bot_id()}:{chat_id}:{message_id}"
    return Message(chat_id=chat_id, kind=Message.Kind.TIDY, params=params, key=key)
