"""Making people reachable. A list never overrides what a person has told Dibs themselves."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import connection, transaction

from bot import queries
from bot.chat import menu
from bot.claims.notices import catch_up
from bot.models import Contact
from pools.errors import Refused
from pools.kit.bots import bot_id
from pools.locks import NAMELESS, lock_holders
from pools.models import Claim, Holder

logger = logging.getLogger(__name__)

# A chunk holds its people's locks, and SQLite's write lock, for some tens of milliseconds.
CHUNK = 500
# Telegram's ids have at most 52 bits.
MAX_ID = 2**52 - 1


@dataclass(frozen=True, slots=True)
class Subscriber:
    id: int
    name: str = ""
    username: str = ""
    language: str = ""
    # False for someone who wants no broadcasts. News of their own slots still reaches them.
    subscribed: bool = True


@dataclass(frozen=True)
class Imported:
    added: int = 0
    # These were added too, but get no broadcasts.
    unsubscribed: int = 0
    # Dibs knew these, and stopped their broadcasts because the list says that they opted out.
    opted_out: int = 0
    known: int = 0
    erased: int = 0
    repeated: int = 0

    def summary(self, rejected: int = 0) -> str:
        counts = {
            "added without broadcasts": self.unsubscribed,
            "known already and now without broadcasts": self.opted_out,
            "known already": self.known,
            "erased and left out": self.erased,
            "repeated": self.repeated,
            "rejected": rejected,
        }
        parts = [f"{count:,} {what}" for what, count in counts.items() if count]
        return ", ".join([f"{self.added:,} added", *parts]) + "."


def import_subscribers(
    people: Sequence[Subscriber], actor: str, *, dry_run: bool = False
) -> Imported:
    """Each chunk commits by itself. Importing the same people again changes nothing."""
    if not bot_id():
        raise Refused("TELEGRAM_BOT_TOKEN is not set, so there is no bot that they have started.")
    distinct: dict[int, Subscriber] = {}
    for person in people:
        # If two lines are about one person, the one with an opt-out wins.
        if person.id not in distinct or not person.subscribed:
            distinct[person.id] = person
    # A caller may have one transaction round all the chunks, so they follow the order of locking.
    in_order = sorted(distinct.values(), key=lambda person: Holder.key_of(person.id))
    counts = Counter(repeated=len(people) - len(distinct))
    for start in range(0, len(in_order), CHUNK):
        started = time.monotonic()
        chunk = {Holder.key_of(person.id): person for person in in_order[start : start + CHUNK]}
        counts.update(_count(chunk) if dry_run else _add(chunk))
        if not (dry_run or connection.in_atomic_block) and start + CHUNK < len(in_order):
            # Rest as long as the chunk took, so that intake gets the write lock too.
            time.sleep(time.monotonic() - started)
    if not dry_run:
        logger.info("%s imported subscribers: %s", actor, dict(counts))
    return Imported(**counts)


def _count(people: dict[str, Subscriber]) -> list[str]:
    holders = list(Holder.objects.filter(key__in=people))
    return list(_outcomes(people, holders).values())


def _outcomes(people: dict[str, Subscriber], holders: list[Holder]) -> dict[str, str]:
    """Maps each person's key to the field of `Imported` that counts them."""
    outcomes = {key: "added" if each.subscribed else "unsubscribed" for key, each in people.items()}
    keys = {holder.pk: holder.key for holder in holders}
    for contact in queries.contacts_of(list(keys)):
        key = keys[contact.pk]
        # A contact is subscribed by default. It has a date only if the person chose that.
        is_default = contact.subscribed and not contact.subscribed_date
        outcomes[key] = "opted_out" if is_default and not people[key].subscribed else "known"
    return outcomes | {holder.key: "erased" for holder in holders if holder.is_erased}


@transaction.atomic
def _add(people: dict[str, Subscriber]) -> list[str]:
    holders = list(lock_holders(dict.fromkeys(people, NAMELESS)).values())
    outcomes = _outcomes(people, holders)
    new = [holder for holder in holders if outcomes[holder.key] in ("added", "unsubscribed")]
    # A name that Telegram gave is newer than the one in a list, so it stays.
    unnamed = {holder.key: people[holder.key] for holder in new if not holder.name}
    # A username is stored only together with a name.
    names = {key: (each.name or each.username, each.username) for key, each in unnamed.items()}
    lock_holders(names, {key: each.language for key, each in unnamed.items()})
    contacts = [
        Contact(holder_id=holder.pk, chat_id=person.id, subscribed=person.subscribed)
        for holder in new
        if (person := people[holder.key])
    ]
    queries.save_contacts(contacts)
    opted_out = [holder.pk for holder in holders if outcomes[holder.key] == "opted_out"]
    Contact.objects.filter(pk__in=opted_out).update(subscribed=False)
    # As at a first /start, they hear of what they were given while out of reach.
    claims = Claim.objects.filter(holder__in=[holder.pk for holder in new])
    if owed := set(claims.values_list("holder", flat=True)):
        catch_up([contact for contact in contacts if contact.pk in owed])
    menu.update_chats(people[holder.key].id for holder in new if holder.language)
    return list(outcomes.values())
