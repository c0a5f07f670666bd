"""Storing and reading the answers to a pool's questions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet

from pools import masking
from pools.books import open_books
from pools.errors import Refused
from pools.locks import lock_holder
from pools.models import Claim, Event, Pool
from pools.models.questions import MAX_ANSWER, Question, one_line, quoted
from pools.questions.models import Answer


@transaction.atomic
def set_answers(claim: Claim, answers: Mapping[str, str], actor: str) -> bool:
    """Write only the given answers, by question. An empty one skips. Whether anything changed."""
    lock_holder(claim.holder.key)
    with open_books(claim.pool_id, actor) as books:
        claim = books.claims.get(pk=claim.pk)
        stored = dict(claim.answers.values_list("question", "text"))
        asked = {question.text: question for question in books.pool.asks}
        changes = {}
        for wording, text in answers.items():
            wording, text = one_line(wording), text.replace("\r\n", "\n").strip()
            if stored.get(wording) != text:
                changes[wording] = text and _checked(asked.get(wording), wording, text)
                if wording not in asked and wording not in stored:
                    raise _not_asked(wording)
        if any(changes.values()) and not claim.is_live:
            raise Refused("The claim has ended, so its answers can only be removed.")
        changed = [wording for wording, text in changes.items() if stored.get(wording) != text]
        for wording in changed:
            values = {"text": changes[wording], "answered_at": books.now}
            claim.answers.update_or_create(question=wording, defaults=values)
        if changed:
            books.record(Event.Kind.ANSWERED, claim=claim)
    return bool(changed)


def _checked(question: Question | None, wording: str, text: str) -> str:
    if not question:
        raise _not_asked(wording)
    if not question.choices and len(text) > MAX_ANSWER:
        flaw = f"An answer has at most {MAX_ANSWER:,} characters, and this one has {len(text):,}."
    elif answer := question.choice_named(text) if question.choices else text:
        return answer
    else:
        flaw = f"Choose one of {', '.join(map(quoted, question.choices))}."
    raise ValidationError({"answers": f"{quoted(wording)}: {flaw}"})


def _not_asked(wording: str) -> ValidationError:
    return ValidationError({"answers": f"The pool does not ask {quoted(wording)}."})


@transaction.atomic
def move_answers(pool: Pool, earlier: str, now: str, actor: str) -> int:
    """For a question that was only reworded. Whoever has answered both wordings keeps both."""
    with open_books(pool.pk, actor) as books:
        asked = [question.text for question in books.pool.asks]
        if now not in asked:
            raise Refused(f"The pool does not ask {quoted(now)}.")
        if earlier in asked:
            raise Refused(f"The pool still asks {quoted(earlier)}, so its answers stay with it.")
        rows = Answer.objects.filter(claim__pool=pool)
        same_claim = Answer.objects.filter(claim=OuterRef("claim"))
        answered_before = same_claim.filter(question=earlier).exclude(text="")
        rows.filter(Exists(answered_before), question=now, text="").delete()
        movable = rows.filter(~Exists(same_claim.filter(question=now)), question=earlier)
        moved = movable.exclude(text="").count()
        if movable.update(question=now):
            books.record(Event.Kind.CHANGED, "answers moved")
    return moved


def given(pool: Pool) -> QuerySet[Answer]:
    """Skipped questions are left out."""
    return Answer.objects.filter(claim__pool=pool).exclude(text="")


def earlier_wordings(pool: Pool) -> dict[str, int]:
    """How many answers each question has that the pool no longer asks."""
    rows = given(pool).exclude(question__in=[question.text for question in pool.asks])
    return dict(rows.values_list("question").annotate(Count("pk")).order_by("question"))


def wordings(pool: Pool) -> list[str]:
    """Every question that can have answers: those that are asked, and then the earlier ones."""
    return [*(question.text for question in pool.asks), *earlier_wordings(pool)]


def by_question(pool: Pool, answers: Iterable[Answer]) -> dict[str, str]:
    """One claim's, in the order of the pool's questions, and without the skipped ones."""
    texts = {answer.question: answer.text for answer in answers if answer.text}
    order = [question.text for question in pool.asks if question.text in texts]
    return {wording: texts[wording] for wording in (*order, *sorted(texts))}


def of_claims(
    pool: Pool, ids: Collection[int], *, with_codes: bool = True
) -> dict[int, dict[str, str]]:
    """Without `with_codes`, a code of the person's own is masked if they wrote it in an answer."""
    answers = list(Answer.objects.filter(claim__in=ids).annotate(key=F("claim__holder__key")))
    if not with_codes:
        codes = masking.codes_of({answer.key for answer in answers})
        for answer in answers:
            answer.text = masking.hide(answer.text, codes[answer.key])
    found = defaultdict(list)
    for answer in answers:
        found[answer.claim_id].append(answer)
    return {pk: by_question(pool, found[pk]) if pk in found else {} for pk in ids}
