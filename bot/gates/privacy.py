"""Exporting and erasing what membership checks keep of a person."""

from bot.gates.models import Challenge, Gate, KeptClaim
from pools.actions.erasing import AT_ONCE, TRACES, Trace
from pools.models import Holder
from pools.personal import SECTIONS, Section, by_holder, by_telegram_id


def forget_checks(holder: Holder) -> None:
    KeptClaim.objects.filter(holder=holder).delete()
    Gate.objects.filter(failed_for=holder.telegram_id or 0).update(failed_for=None)


SECTIONS["kept_claims"] = Section(KeptClaim, by_holder(), without=("token",))
SECTIONS["failed_membership_checks"] = Section(Gate, by_telegram_id("failed_for"))
AT_ONCE.append(forget_checks)
SECTIONS["challenges"] = Section(Challenge, by_holder(), without=("answer",))
TRACES["challenge"] = Trace(
    lambda holder: Challenge.objects.filter(holder=holder).values_list("pk", flat=True),
    lambda ids: Challenge.objects.filter(pk__in=ids).delete(),
)
