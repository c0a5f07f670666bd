"""Running the drafts' errands. A worker that dies loses only its time."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from bot.drafts import flow
from bot.drafts import texts as words
from bot.drafts.errands import ERRANDS, Errand, Result
from bot.drafts.models import Draft
from bot.drafts.sitting import Again, Sitting
from bot.models import Message
from bot.operators import access
from bot.outbox.queue import enqueue
from bot.words.values import Html
from pools.kit import jobs
from pools.kit.errors import is_transient
from pools.locks import lock_holder
from pools.models import Holder

# The lease only spares other workers the same calls, so it does no harm if it runs out.
LEASE = timedelta(seconds=20)


def _due(now: datetime) -> QuerySet[Draft]:
    return Draft.objects.filter(due_at__lte=now)


@jobs.chore("drafts", every=1, needs_token=True, wakes_for=lambda now: [_due(now)])
def run_errands() -> None:
    jobs.for_each("draft", _due(timezone.now()).select_related("holder"), _run_all)


def _run_all(draft: Draft) -> None:
    holder, leased = draft.holder, Draft.objects.filter(pk=draft.pk, due_at=draft.due_at)
    if not leased.update(due_at=timezone.now() + LEASE):
        return
    while (sitting := _sitting_of(holder)) and sitting.draft.errands:
        errand = sitting.draft.errands[0]
        try:
            _finish(holder, errand, _run(sitting, errand))
        except Exception as error:
            # A fault would otherwise leave the operator waiting for ever.
            if not is_transient(error):
                _finish(holder, errand, _raising(sitting.again(words.FAULT, flow.CHANGE)))
            raise


def _run(sitting: Sitting, errand: Errand) -> Result:
    try:
        return ERRANDS[errand["name"]](sitting, errand)
    except Again as again:
        return _raising(again)


def _raising(again: Again) -> Result:
    def result(sitting: Sitting) -> list[Html]:
        raise again

    return result


def _sitting_of(holder: Holder) -> Sitting | None:
    """Someone who has lost their link or their role meanwhile loses the draft."""
    drafts, user = Draft.objects.filter(pk=holder.pk), access.operator_of(holder)
    if not (user and access.may(user, "new")):
        drafts.delete()
    return Sitting(draft, holder, user) if user and (draft := drafts.first()) else None


@transaction.atomic
def _finish(holder: Holder, errand: Errand, result: Result) -> None:
    """It does nothing if the operator has gone back meanwhile, or another worker was quicker."""
    sitting = _sitting_of(lock_holder(holder.key))
    if not sitting or errand not in sitting.draft.errands:
        return
    draft = sitting.draft
    draft.errands.remove(errand)
    draft.due_at = draft.due_at if draft.errands else None
    try:
        said = result(sitting)
    except Again as again:
        enqueue(flow.ask_again(sitting, again))
        return
    if errand["name"] == "photo":
        # The operator has gone on, and their buttons must still work.
        draft.save()
        return
    questions = flow.take(sitting, lambda: False, said)
    for question in questions if errand["name"] == flow.PREVIEW else ():
        # In the same line of the queue it cannot overtake the preview.
        question.kind = Message.Kind.POST
    enqueue(questions)
