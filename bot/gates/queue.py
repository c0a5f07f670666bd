"""Claims that wait for Telegram to confirm a membership. `bot.gates.settling` settles them."""

from collections.abc import Sequence

from bot.gates import texts
from bot.gates.models import KeptClaim
from bot.identity import deep_link
from bot.turns import Response, Turn, press_answer
from pools.claiming import Claimant, Result
from pools.errors import Refusal
from pools.models import Holder, Pool
from pools.models.pools import MAX_CAPACITY

# These refusals are about one link, so a claim that the person made in another way stays kept.
_ABOUT_A_LINK = (Refusal.LINK_USED, Refusal.LINK_EXPIRED)


def keeps_claims(pool: Pool) -> bool:
    """A giveaway takes an unchecked entry, and checks at the draw."""
    return bool(pool.required_chats) and not pool.is_draw


def room_in(pool: Pool) -> int:
    """An application takes no slot, so a later one never costs an earlier one anything."""
    return MAX_CAPACITY if pool.needs_approval else pool.room


def has_no_room_behind(pool: Pool) -> bool:
    """Whether the kept claims may take all that is left, so that a check now decides nothing."""
    return keeps_claims(pool) and KeptClaim.in_line(pool)[max(room_in(pool) - 1, 0) :].exists()


class Keeper:
    """Keeps the turn of those in one batch whose membership Telegram has yet to confirm."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._new: list[KeptClaim] = []
        self._likely: set[int] = set()
        self._any_before = False

    def hold_back(self, turns: Sequence[Turn], claimants: Sequence[Claimant]) -> None:
        """A member must not take a slot or a link that someone who asked earlier may be due."""
        pool = self._pool
        if not keeps_claims(pool) or not (room_in(pool) or pool.waitlist):
            return
        line = KeptClaim.in_line(pool)
        first = line.values_list("asked_at", flat=True).first()
        self._any_before = bool(first)
        if first:
            self._recall(turns, claimants)
        tokens = [claimant.token for claimant in claimants if claimant.token]
        sharing = line.filter(token__in=tokens).reverse() if first and tokens else ()
        first_with = {each.token: each.holder_id for each in sharing}
        ahead = line[: room_in(pool) + 1].count() * pool.max_party if first else 0
        room = room_in(pool) - ahead
        for turn, claimant in zip(turns, claimants, strict=True):
            request = turn.request
            if claimant.member is False or request.check_refused or request.was_kept:
                continue
            room -= max(claimant.size, 1)
            if room >= 0:
                self._likely.add(turn.holder.pk)
            elif first and first < request.arrived_at:
                claimant.member = None
            if claimant.token and first_with.get(claimant.token) not in (None, turn.holder.pk):
                claimant.member = None
            if claimant.member is None:
                first_with.setdefault(claimant.token, turn.holder.pk)
                first = min(first or request.arrived_at, request.arrived_at)

    def _recall(self, turns: Sequence[Turn], claimants: Sequence[Claimant]) -> None:
        """Fill in what a repeated request leaves out, from the person's kept claim.

        The link that a kept press opens carries neither the party's size nor the first link's tag.
        """
        rows = KeptClaim.objects.filter(pool=self._pool, holder__in=[t.holder.pk for t in turns])
        earlier = {kept.holder_id: kept for kept in rows}
        for turn, claimant in zip(turns, claimants, strict=True):
            if kept := earlier.get(turn.holder.pk):
                request = turn.request
                if request.party is None and kept.party is not None:
                    request.party = claimant.party = kept.party
                request.source = claimant.source = request.source or kept.source
                request.token = claimant.token = request.token or kept.token

    def keeps(self, turn: Turn, result: Result) -> bool:
        return result.refusal is Refusal.UNCHECKED and not turn.request.check_refused

    def keep(self, turn: Turn) -> Response:
        request, pool = turn.request, self._pool
        self._new.append(
            KeptClaim(
                pool=pool,
                holder=turn.holder,
                party=request.party,
                source=request.source,
                token=request.token,
                asked_at=request.arrived_at,
            )
        )
        outcome = f"{pool.slug}: kept"
        if turn.contacts.is_reachable(turn.holder):
            return turn.say(outcome, texts.KEPT)
        link = deep_link(turn.bot_username, pool.link_name)
        if link and request.is_press and turn.holder.pk in self._likely:
            # They would need the bot for their slot anyway, and it can then tell them.
            return Response(outcome, answer=press_answer(url=link))
        return turn.say(outcome, texts.KEPT_UNTOLD)

    def save(self, turns: Sequence[Turn], results: Sequence[Result]) -> None:
        """Someone who asks again keeps their place. Someone with a final answer leaves the line."""
        KeptClaim.objects.bulk_create(
            self._new,
            update_conflicts=True,
            unique_fields=["holder", "pool"],
            update_fields=["party", "source", "token"],
        )
        if self._any_before:
            answered = {
                turn.holder.pk
                for turn, result in zip(turns, results, strict=True)
                if result.refusal not in _ABOUT_A_LINK
            } - {each.holder_id for each in self._new}
            KeptClaim.objects.filter(pool=self._pool, holder__in=answered).delete()


def withdraw(pool: Pool, holder: Holder) -> bool:
    kept = KeptClaim.objects.filter(pool=pool, holder=holder)
    return bool(pool.required_chats and kept.delete()[0])
