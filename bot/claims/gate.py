"""Which claimants Telegram must be asked about, before the transaction."""

from collections.abc import Sequence

from django.utils import timezone

from bot.models import Gate
from bot.requests import Request
from pools import admission
from pools.chats import plain_chat
from pools.claiming import own_claims_in
from pools.models import Holder, Pool
from pools.queries import pools_named
from pools.validators import link_flaw


def required_chats(requests: Sequence[Request]) -> list[Sequence[str]]:
    """For each claim the chats to ask about: none if no answer could change its result."""
    chats: list[Sequence[str]] = [()] * len(requests)
    now = timezone.now()
    for pool in pools_named({request.slug for request in requests}):
        if not admission.membership_decides(pool, now):
            continue
        crowd = {n: Holder.key_of(r.user.id) for n, r in enumerate(requests) if r.slug == pool.slug}
        holders = list(Holder.objects.filter(key__in=crowd.values()))
        own = own_claims_in(pool, [holder.pk for holder in holders])
        settled = {h.key for h in holders if h.pk in own or admission.refusal_of_person(h)}
        required = pool.required_chats
        for position, key in crowd.items():
            chats[position] = () if key in settled else required
    return chats


def invitation(pool: Pool) -> tuple[str, str]:
    """The required chat's present name and a URL to join it by. Either may be ""."""
    gate = Gate.objects.filter(pk=pool.required_chat).first() or Gate()
    # Never the chat's own invite link: whoever can see a private chat's link can join it.
    username = gate.username or pool.required_chat.partition("@")[2]
    linked = plain_chat(pool.join_url).lower().removeprefix("@")
    # A link to a name that the chat has given up leads to whoever took it.
    is_outdated = linked in gate.known_as and linked != username.lower()
    join_url = "" if is_outdated or link_flaw(pool.join_url) else pool.join_url
    name = f"@{username}" if username else join_url or gate.title
    return name, join_url or (username and f"https://t.me/{username}")
