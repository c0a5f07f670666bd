"""Holds that wait for the answers to required questions."""

from collections.abc import Collection

from django.db.models import Exists, F, OuterRef, QuerySet

from pools.audit import Problems, by_pool
from pools.books import Books
from pools.kit import chunks
from pools.models import Claim, Pool, Reason
from pools.queries import CHUNK
from pools.questions.models import PHOTO, Answer
from pools.subjects import Subject


def awaits_answers(claim: Claim) -> bool:
    return claim.state == Claim.State.HELD and claim.awaits == Claim.Awaits.ANSWERS


def holds_for_answers(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(state=Claim.State.HELD, awaits=Claim.Awaits.ANSWERS)


def answered_holds(pool: Pool) -> QuerySet[Claim]:
    """The holds that wait for answers although every required question has one."""
    own = Answer.objects.filter(claim=OuterRef("pk")).exclude(text="")
    required = [question.text for question in pool.asks if question.required]
    return holds_for_answers(pool).filter(*(Exists(own.filter(question=each)) for each in required))


def is_frozen(pool: Pool) -> bool:
    """No hold moves on after a call-off, or while a restore has left the pool's codes in doubt."""
    return bool(pool.called_off_at or (pool.stock_in_doubt and pool.paused))


def move_on_if_answered(books: Books, claim: Claim) -> None:
    """Grant a hold that has its answers, or let it wait for its payment or confirmation."""
    may_move = awaits_answers(claim) and not is_frozen(books.pool)
    if may_move and answered_holds(books.pool).filter(pk=claim.pk).exists():
        books.award(claim, Reason.ANSWERED)


def move_on_all_answered(books: Books) -> None:
    """A change to the pool may have taken away the last thing that some holds waited for."""
    if is_frozen(books.pool):
        return
    ids = list(answered_holds(books.pool).order_by("pk").values_list("pk", flat=True))
    for chunk in chunks.split(ids, CHUNK):
        for claim in books.numbered(chunk):
            books.award(claim, Reason.ANSWERED)
        books.write()


class HoldsForAnswers(Subject):
    def after_change(self, books: Books, changed: Collection[str], before: Pool) -> None:
        if before.asks_first and ("questions" in changed or "paused" in changed):
            move_on_all_answered(books)

    def audit(self) -> Problems:
        waiting = Claim.objects.filter(state=Claim.State.HELD, awaits=Claim.Awaits.ANSWERS)
        for pool in Pool.objects.filter(pk__in=waiting.values("pool")):
            if not is_frozen(pool) and (stuck := answered_holds(pool).count()):
                words = "holds wait for answers although no required question is open"
                yield pool.pk, f"{stuck} {words}"
        photos = Answer.objects.exclude(photo="").annotate(pool=F("claim__pool"))
        hidden = photos.exclude(text=PHOTO)
        yield from by_pool(hidden, "photos are kept for answers that have been changed or removed")
