"""Running long actions, a step at a time.

A step is one short transaction that locks the action's row, does some of the work and notes the
progress. So any number of processes may take steps, and one that dies loses only the step that it
was in. The action's lock comes before those of `pools.locks`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from pools.errors import Refused
from pools.kit import chunks, jobs
from pools.kit.errors import is_transient
from pools.models import Batch, LongAction

State = LongAction.State
# Does some of the work, and says whether that was the last of it.
Step = Callable[[LongAction], bool]

# A request takes this many steps itself, which does not keep its operator waiting long.
STEPS_IN_A_REQUEST = 3
# After this long a worker looks again for actions, so that a new one gets its turn.
SPELL_SECONDS = 3.0
RETRY_AFTER = timedelta(seconds=10)


@dataclass(frozen=True)
class Procedure:
    step: Step
    # What to tell an operator once it is done.
    report: Callable[[LongAction], str]
    # Takes the place of `step` once that has raised Refused, or an operator has stopped it.
    undo: Step | None = None


PROCEDURES: dict[str, Procedure] = {}


@transaction.atomic(savepoint=False)
def start(
    kind: str, actor: str, items: Sequence[Any] = (), size: int = 1, **fields: Any
) -> LongAction:
    """Store a new action. Its steps get the items from `take_batch`, `size` at a time."""
    action = LongAction.objects.create(kind=kind, actor=actor, **{"total": len(items), **fields})
    for batch in chunks.split(items, size):
        Batch.objects.create(action=action, items=batch)
    return action


def take_batch(action: LongAction) -> list[Any]:
    batch = action.batches.order_by("pk").first()
    if not batch:
        return []
    batch.delete()
    action.done += len(batch.items)
    return list(batch.items)


def can_stop(action: LongAction) -> bool:
    return action.is_running and not action.refusal and bool(PROCEDURES[action.kind].undo)


def stop(action: LongAction, actor: str) -> None:
    """Ask for the action to be undone. Its next steps do that."""
    reason = f"It was stopped by {actor}."
    running = LongAction.objects.running().filter(pk=action.pk, refusal="")
    if not can_stop(action) or not running.update(refusal=reason, due_at=timezone.now()):
        raise Refused("It is too late to stop this.")


def report(action: LongAction) -> str:
    if action.is_running:
        return f"{action} has started, and goes on in the background."
    return action.refusal or PROCEDURES[action.kind].report(action)


def hurry(action: LongAction) -> LongAction:
    """Take the first steps at once, which is all that a small action needs."""
    for _ in range(STEPS_IN_A_REQUEST):
        if not _step_or_log(action):
            break
    action.refresh_from_db()
    return action


def finish(
    action: LongAction, watch: Callable[[LongAction], object] = lambda _: None
) -> LongAction:
    """Work on it until it has ended. If a step fails, workers go on with it."""

    def step_and_show() -> bool:
        step(action)
        action.refresh_from_db()
        watch(action)
        return action.is_running

    chunks.run(step_and_show)
    return action


def _due(now: datetime) -> QuerySet[LongAction]:
    return LongAction.objects.running().filter(due_at__lte=now)


@jobs.sweep("long actions", wakes_for=lambda now: [_due(now)])
def work_a_while() -> None:
    """The actions take steps in turn, so that a large one does not keep a small one waiting."""
    due = list(_due(timezone.now()).order_by("pk"))

    def step_each() -> bool:
        due[:] = [action for action in due if _step_or_log(action, wait=False)]
        return bool(due)

    chunks.run(step_each, SPELL_SECONDS)


def step(action: LongAction, *, wait: bool = True) -> bool:
    """Return whether there is more to do. Without `wait`, skip an action that is in a step."""
    row = LongAction.objects.running().filter(pk=action.pk)
    try:
        with transaction.atomic():
            locked = row.select_for_update(no_key=True, skip_locked=not wait).first()
            return locked is not None and _advance(locked)
    except Exception as error:
        if not is_transient(error):
            row.update(error=jobs.cause_of(error), due_at=timezone.now() + RETRY_AFTER)
        raise


def _step_or_log(action: LongAction, *, wait: bool = True) -> bool:
    try:
        return step(action, wait=wait)
    except Exception as error:
        jobs.log_failure(str(action), error)
        return False


def _advance(action: LongAction) -> bool:
    procedure = PROCEDURES[action.kind]
    if action.refusal and procedure.undo:
        action.batches.all().delete()
        if procedure.undo(action):
            action.state = State.STOPPED
    else:
        try:
            with transaction.atomic():
                if procedure.step(action):
                    action.state, action.total = State.DONE, action.done
        except Refused as refusal:
            if not procedure.undo:
                raise
            action.refresh_from_db()
            action.refusal = str(refusal)
    action.error, action.stepped_at = "", timezone.now()
    action.save()
    return action.is_running
