"""Whether a person can be reached, and whether they want broadcasts.

Updates come in no dependable order, so each change goes by Telegram's date, not by arrival.
Callers hold the holder's lock.
"""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from bot import queries
from bot.models import Contact
from bot.outbox.queue import cancel_for_chat
from pools.locks import lock_holder
from pools.models import Holder

BLOCKED = "The person has blocked the bot."


class Contacts:
    """The contacts of a batch's holders, changed in memory and saved in one statement."""

    def __init__(self, holders: Iterable[Holder]) -> None:
        known = queries.contacts_of([holder.pk for holder in holders])
        self._known = {contact.pk: contact for contact in known}
        self._changed: dict[int, Contact] = {}
        self._blockers: list[Contact] = []
        self._reachable = {contact.pk for contact in known if not contact.blocked}

    def is_reachable(self, holder: Holder) -> bool:
        return holder.pk in self._known and not self._known[holder.pk].blocked

    def heard_from(self, holder: Holder, chat_id: int, date: int) -> None:
        """They wrote or unblocked at this date. Within one second that beats a block."""
        contact = self._edit(holder, chat_id)
        if date >= contact.blocked_date:
            contact.blocked, contact.blocked_date = False, date
            contact.heard_at = timezone.now()

    def pressed(self, holder: Holder, chat_id: int) -> None:
        """A press proves that the chat exists. It has no date, and works while blocked."""
        if holder.pk not in self._known:
            self._edit(holder, chat_id)

    def block(self, holder: Holder, chat_id: int, date: int) -> bool:
        contact = self._edit(holder, chat_id)
        if date <= contact.blocked_date:
            return False
        contact.blocked, contact.blocked_date = True, date
        self._blockers.append(contact)
        return True

    def cancel_messages_to_blockers(self) -> None:
        for contact in self._blockers:
            if contact.blocked:
                cancel_for_chat(contact.chat_id, BLOCKED)

    def greet(self, holder: Holder, chat_id: int) -> bool:
        """True the first time."""
        contact = self._edit(holder, chat_id)
        is_new, contact.greeted = not contact.greeted, True
        return is_new

    def subscribe(
        self, holder: Holder, chat_id: int, subscribed: bool, date: int, message_id: int
    ) -> bool:
        """False if a newer message has already decided."""
        contact = self._edit(holder, chat_id)
        if (date, message_id) < (contact.subscribed_date, contact.subscribed_message_id):
            return False
        contact.subscribed = subscribed
        contact.subscribed_date, contact.subscribed_message_id = date, message_id
        return True

    def resubscribe(self, holder: Holder, chat_id: int) -> None:
        """By a press, which carries no time and always counts."""
        self._edit(holder, chat_id).subscribed = True

    def newly_reachable(self) -> list[Contact]:
        """Those who have started or unblocked the bot since this was last asked."""
        earlier = self._reachable
        self._reachable = {pk for pk, contact in self._known.items() if not contact.blocked}
        return [self._known[pk] for pk in self._reachable - earlier]

    def save(self) -> None:
        queries.save_contacts(list(self._changed.values()))
        self._changed.clear()

    def _edit(self, holder: Holder, chat_id: int) -> Contact:
        if holder.pk not in self._known:
            self._known[holder.pk] = Contact(holder_id=holder.pk, chat_id=chat_id)
        self._changed[holder.pk] = self._known[holder.pk]
        return self._known[holder.pk]


def note_forbidden(chat_id: int, call_started_at: datetime) -> None:
    """A send got a 403. That is stale news if the person has come back since the call began."""
    holder = lock_holder(Holder.key_of(chat_id))
    if Contact.objects.filter(pk=holder.pk, heard_at__lte=call_started_at).update(blocked=True):
        cancel_for_chat(chat_id, BLOCKED)
