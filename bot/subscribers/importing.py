"""Making people reachable. What Dibs has heard from a person itself always stands."""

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
    # Added too, but without broadcasts.
    unsubscribed: int = 0
    known: int = 0
    erased: int = 0
    repeated: int = 0


def import_subscribers(
    people: Sequence[Subscriber], actor: str, *, dry_run: bool = False
) -> Imported:
    """Each chunk commits by itself. Importing the same people again changes nothing."""
    if not bot_id():
        raise Refused("TELEGRAM_BOT_TOKEN is not set, so there is no bot that they have started.")
    distinct: dict[int, Subscriber] = {}
    for person in people:
        # Of two lines about one person, an opt-out wins.
        if person.id not in distinct or not person.subscribed:
            distinct[person.id] = person
    # In the order in which holders are locked, for a caller that has one transaction round all.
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
    return list(_fates(people, holders).values())


def _fates(people: dict[str, Subscriber], holders: list[Holder]) -> dict[str, str]:
    """By key, the field of `Imported` that counts each."""
    fates = {key: "added" if each.subscribed else "unsubscribed" for key, each in people.items()}
    started = {contact.pk for contact in queries.contacts_of([holder.pk for holder in holders])}
    fates |= {holder.key: "known" for holder in holders if holder.pk in started}
    return fates | {holder.key: "erased" for holder in holders if holder.is_erased}


@transaction.atomic
def _add(people: dict[str, Subscriber]) -> list[str]:
    holders = list(lock_holders(dict.fromkeys(people, NAMELESS)).values())
    fates = _fates(people, holders)
    new = [holder for holder in holders if fates[holder.key] in ("added", "unsubscribed")]
    # A name that Telegram gave is newer than a list's.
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
    # As at a first /start, they hear of what they were given while out of reach.
    claims = Claim.objects.filter(holder__in=[holder.pk for holder in new])
    if owed := set(claims.values_list("holder", flat=True)):
        catch_up([contact for contact in contacts if contact.pk in owed])
    menu.update_chats(people[holder.key].id for holder in new if holder.language)
    return list(fates.values())
