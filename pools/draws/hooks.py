"""Where giveaways join the core."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from pools.draws import auditing, forfeits, interventions, invitations, prizes, restoring
from pools.draws import running as running
from pools.draws.models import Invitation, Pick
from pools.errors import Refused
from pools.models import Claim, Code, Event, Pool
from pools.personal import SECTIONS, Section, by_holder
from pools.subjects import Subject


class Draws(Subject):
    def check_new(self, pool: Pool) -> None:
        pool.prizes = prizes.read(pool.prizes or [])
        if pool.prizes:
            if pool.capacity not in (0, total := prizes.total_of(pool.prizes)):
                raise ValidationError({"capacity": prizes.CAPACITY_IS_THE_SUM})
            pool.capacity = total
        _check_terms(pool)

    def complete(self, pool: Pool, changes: dict[str, Any]) -> dict[str, Any]:
        if "prizes" in changes:
            changes = changes | {"prizes": prizes.read(changes["prizes"] or [])}
        if not (named := changes.get("prizes", pool.prizes)):
            return changes
        total = prizes.total_of(named)
        if changes.get("capacity", total) not in (pool.capacity, total):
            raise ValidationError({"capacity": prizes.CAPACITY_IS_THE_SUM})
        return changes | {"capacity": total}

    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        if "paused" in changed and not pool.paused and restoring.risk_of_resuming(pool):
            raise Refused(restoring.advice_on_pause(pool))
        if pool.sealed and "questions" in changed:
            stored = Pool.objects.get(pk=pool.pk)
            if _required_questions(stored) != _required_questions(pool):
                why = "The entries are sealed, so what a winner must answer stays as it is."
                raise ValidationError({"questions": why})
        if {"prizes", "invites", "personal_only"}.intersection(changed):
            _check_terms(pool)

    def arriving(
        self, pool: Pool, given: Mapping[int, tuple[str, str]], earlier: Sequence[Claim]
    ) -> Mapping[int, tuple[str, str]]:
        return invitations.note(pool, given, earlier) if pool.invites else given

    def codes_for(self, pool: Pool, winners: Sequence[Claim]) -> Sequence[Code | None]:
        return prizes.codes_for(pool, winners) if pool.sealed else ()

    def before_ledger(self, pool: Pool, events: Sequence[Event]) -> None:
        if pool.sealed:
            forfeits.note(pool, events)
            interventions.note(pool, events)

    def audit(self) -> Iterable[tuple[int, str]]:
        return auditing.problems()


def _required_questions(pool: Pool) -> list[Any]:
    return [question for question in pool.questions if question.get("required")]


def _check_terms(pool: Pool) -> None:
    prizes.check(pool)
    if pool.invites and pool.personal_only:
        why = "An entrant's link cannot admit friends to a giveaway for personal links only."
        raise ValidationError({"invites": why})


SECTIONS["draws"] = Section(Pick, by_holder("claim__holder"), extra={"draw": "draw__pool__slug"})
SECTIONS["invitations"] = Section(Invitation, by_holder())
