"""Which claimants Telegram must be asked about, before the transaction, and where they can join."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from bot.claims.links import pools_by_slug
from bot.gates import queue
from bot.gates.models import Gate
from bot.requests import Request
from pools import admission
from pools.chats import CHANNEL_IDS, plain_chat
from pools.claiming import own_claims_in
from pools.gates.rules import BOOST_OF, checks_on_entry
from pools.models import Holder, Pool
from pools.validators import link_flaw


def required_chats(requests: Sequence[Request]) -> list[Sequence[str]]:
    """For each claim, the chats to ask about. There are none if no answer could change its result.

    A claim that cannot be checked, because a required chat does not exist, is marked as such.
    """
    chats: list[Sequence[str]] = [()] * len(requests)
    now = timezone.now()
    named = pools_by_slug(requests)
    for pool in set(named.values()):
        if not admission.membership_decides(pool, now) or queue.has_no_room_behind(pool):
            continue
        here = (n for n, request in enumerate(requests) if named.get(request.slug) == pool)
        crowd = {n: Holder.key_of(requests[n].user.id) for n in here}
        holders = list(Holder.objects.filter(key__in=crowd.values()))
        own = own_claims_in(pool, [holder.pk for holder in holders])
        settled = {h.key for h in holders if h.pk in own or admission.refusal_of_person(h)}
        required, is_hopeless = checks_on_entry(pool), bool(Gate.unknown_names(pool))
        for position, key in crowd.items():
            if is_hopeless:
                requests[position].check_refused = True
            elif key not in settled:
                chats[position] = required
    return chats


@dataclass(frozen=True, slots=True)
class Invitation:
    """A required chat as people know it. Any part but `chat` may be empty."""

    chat: str
    title: str = ""
    username: str = ""
    url: str = ""
    known_as: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"@{self.username}" if self.username else self.title

    @property
    def boost_url(self) -> str:
        if self.username:
            return f"https://t.me/boost/{self.username}"
        return f"https://t.me/boost?c={CHANNEL_IDS - int(self.chat)}"


def invitations(pool: Pool) -> list[Invitation]:
    """Each required chat's present name and a URL to join it by."""
    gates = Gate.objects.in_bulk(pool.required_chats)
    return [_invitation(chat, link, gates.get(chat, Gate())) for chat, link in pool.requirements]


def invitations_to(asked: Sequence[str], known: Sequence[Invitation]) -> list[Invitation]:
    """Find each chat by any of its names, since a check can replace a username with an id."""
    spellings = {f"@{name}": each for each in known for name in each.known_as}
    spellings |= {each.name.lower(): each for each in known if each.username}
    spellings |= {each.chat.lower(): each for each in known}
    chats = (check.removeprefix(BOOST_OF) for check in asked)
    found = (spellings.get(chat.lower()) or _invitation(chat, "", Gate()) for chat in chats)
    return list(dict.fromkeys(found))


def _invitation(chat: str, join_url: str, gate: Gate) -> Invitation:
    # The chat's own invite link is never used, because anybody who saw it could join.
    username = gate.username or chat.partition("@")[2]
    linked = plain_chat(join_url).lower().removeprefix("@")
    # A link to a name that the chat has given up leads to whoever took it.
    is_outdated = linked in gate.known_as and linked != username.lower()
    if is_outdated or link_flaw(join_url):
        join_url = username and f"https://t.me/{username}"
    return Invitation(chat, gate.title, username, join_url, tuple(gate.known_as))
