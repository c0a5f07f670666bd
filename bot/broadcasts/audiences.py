"""Whom a broadcast is for."""

from collections import Counter
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from bot.broadcasts.models import Broadcast
from bot.models import Contact
from pools.kit.bots import of_this_bot
from pools.languages import language_to_speak
from pools.models import Claim

Audience, State = Broadcast.Audience, Claim.State

BY_DOOR = (Audience.CAME, Audience.ABSENT)
WITH_A_SLOT = (Audience.HOLDERS, *BY_DOOR)
# Entries are marked as lost some time after the draw, so one that is still entered has not won.
_NOT_WON = (State.ENTERED, State.LOST)
_STATES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(WITH_A_SLOT, (State.GRANTED,)),
    Audience.WAITLIST: (State.WAITING,),
    Audience.ENTRANTS: (*_NOT_WON, State.OFFERED, State.GRANTED, State.EXPIRED),
    Audience.NOT_WON: _NOT_WON,
}


def check(broadcast: Broadcast) -> None:
    audience, pools = broadcast.audience, broadcast.pools
    if broadcast.pool and broadcast.lineup:
        raise ValidationError("Name a pool or a lineup, not both.")
    if audience in BY_DOOR and not any(pool.is_event for pool in pools):
        raise ValidationError("To choose by who came, name the event's pool.")
    if audience in (Audience.ENTRANTS, Audience.NOT_WON) and not any(p.is_draw for p in pools):
        raise ValidationError("Only a giveaway has entrants. Name its pool.")
    if audience == Audience.WAITLIST and not broadcast.subject:
        raise ValidationError("Name the pool whose waitlist it is for.")
    if broadcast.about_slot and not (broadcast.subject and audience in WITH_A_SLOT):
        raise ValidationError("News about a slot needs the pool whose holders it is for.")


def recipients(broadcast: Broadcast | None, *, even_stopped: bool = False) -> QuerySet[Contact]:
    """Whom it is queued for. `includes` asks about each person again as their copy leaves."""
    people = Contact.objects.filter(of_this_bot(), blocked=False, holder__banned=False)
    if not (broadcast and broadcast.subject):
        return people.filter(subscribed=True)
    # Where nobody kept the door, those who came look just like those who did not.
    if lacks_check_ins(broadcast):
        return people.none()
    own = _claims(broadcast).filter(holder=OuterRef("pk"))
    people = people.filter(Exists(own))
    if broadcast.audience in BY_DOOR:
        came = Exists(own.exclude(checked_in_at=None))
        people = people.filter(came if broadcast.audience == Audience.CAME else ~came)
    if not (broadcast.about_slot or even_stopped):
        return people.filter(subscribed=True)
    return people.filter(Q(subscribed=True) | ~Q(holder__erased_at__isnull=False, holder__name=""))


def includes(broadcast: Broadcast, claims: Iterable[Claim]) -> bool:
    """Whether the person who has these claims, in any pools, is in the audience."""
    pools, states = {pool.pk for pool in broadcast.pools}, _STATES[broadcast.audience]
    own = [claim for claim in claims if claim.pool_id in pools and claim.state in states]
    if own and broadcast.audience in BY_DOOR:
        return any(claim.checked_in_at for claim in own) == (broadcast.audience == Audience.CAME)
    return bool(own)


def lacks_check_ins(broadcast: Broadcast) -> bool:
    if broadcast.audience not in BY_DOOR:
        return False
    return not _claims(broadcast).exclude(checked_in_at=None).exists()


def count_by_language(broadcast: Broadcast) -> list[tuple[str, int]]:
    """Its recipients by the language that they read, the commonest first."""
    groups = recipients(broadcast).values_list("holder__language", "holder__app_language")
    counts: Counter[str] = Counter()
    for chosen, of_app, count in groups.annotate(Count("pk")):
        counts[language_to_speak(chosen, of_app)] += count
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def count_skipped(broadcast: Broadcast) -> int:
    """The holders whom it would reach too, if it were news about the slot itself."""
    if not broadcast.subject or broadcast.about_slot or broadcast.audience not in WITH_A_SLOT:
        return 0
    return recipients(broadcast, even_stopped=True).filter(subscribed=False).count()


def _claims(broadcast: Broadcast) -> QuerySet[Claim]:
    return Claim.objects.filter(pool__in=broadcast.pools, state__in=_STATES[broadcast.audience])
