"""Noting, as people claim, which post they pressed and which required chats they then joined."""

from collections.abc import Mapping, Sequence

from django.db.models import Exists, OuterRef
from django.dispatch import receiver

from bot.channels.supergroups import migrated
from bot.claims import gating
from bot.gates.invitations import invitations, invitations_to
from bot.sponsors.models import SponsorLink, Turnaway, Visit
from bot.turns import Turn
from pools import queries
from pools.claiming import Result
from pools.errors import Refusal
from pools.gates.rules import BOOST_OF
from pools.models import Pool

# After one of these the person is sent to the bot, and may claim there.
_NOT_FINAL = (Refusal.NOT_MEMBER, Refusal.UNCHECKED, Refusal.PARTY_SIZE, Refusal.NO_ROOM)


def note_visits(pool: Pool, turns: Sequence[Turn], results: Mapping[int, Result]) -> None:
    """Those who are told that it is sold out, who are most of a rush, cost no row."""
    visits = [
        {
            "pool_id": pool.pk,
            "holder_id": turn.holder.pk,
            "chat_id": chat.id,
            "at": asked.arrived_at,
        }
        for turn in turns
        if (asked := turn.request).is_press and (chat := asked.chat) and not chat.is_private
        if not (result := results.get(turn.holder.pk))
        or result.changed
        or result.refusal in _NOT_FINAL
    ]
    queries.add_unless_there(Visit, visits)


def note_joins(pool: Pool, turns: Sequence[Turn], results: Mapping[int, Result]) -> None:
    checked = {turn.holder.pk: turn.request for turn in turns if turn.request.member is not None}
    if not checked:
        return

    def ids_of(checks: Sequence[str]) -> set[int]:
        chats = [check for check in checks if not check.startswith(BOOST_OF)]
        # The first check of a chat asks by its username, and learns its id.
        if any(chat.startswith("@") for chat in chats):
            chats = [each.chat for each in invitations_to(chats, invitations(pool))]
        return {int(chat) for chat in chats if not chat.startswith("@")}

    required = ids_of(pool.required_chats)
    outside = list(Turnaway.objects.filter(pool=pool, holder__in=checked, joined_at=None))
    for each in outside:
        request = checked[each.holder_id]
        if each.chat_id in required - ids_of([*request.missing, *request.unchecked]):
            each.joined_at = request.arrived_at
    Turnaway.objects.bulk_update([each for each in outside if each.joined_at], ["joined_at"])
    Turnaway.objects.bulk_create(
        (
            Turnaway(pool=pool, holder_id=key, chat_id=chat_id, at=request.arrived_at)
            for key, request in checked.items()
            if key in results and results[key].refusal is Refusal.NOT_MEMBER
            for chat_id in ids_of(request.missing)
        ),
        ignore_conflicts=True,
    )


@receiver(migrated)
def _follow_group(old: int, new: int, **signal: object) -> None:
    """A row that already has a twin under the new id stays behind, so nobody counts twice."""
    Visit.objects.filter(chat_id=old).update(chat_id=new)
    twins = Turnaway.objects.filter(pool=OuterRef("pool"), holder=OuterRef("holder"), chat_id=new)
    Turnaway.objects.filter(~Exists(twins), chat_id=old).update(chat_id=new)
    links = SponsorLink.objects.filter(pool=OuterRef("pool"), chat_id=new)
    SponsorLink.objects.filter(~Exists(links), chat_id=old).update(chat_id=new)
    SponsorLink.objects.filter(chat_id=old).delete()


gating.observers += [note_visits, note_joins]
