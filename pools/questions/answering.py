"""Storing and reading the answers to a pool's questions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet

from pools import masking
from pools.books import Books, open_books
from pools.errors import Refused
from pools.locks import lock_holder
from pools.models import Claim, Event, Pool
from pools.models.questions import MAX_ANSWER, AnswerType, Question, one_line, quoted
from pools.questions import formats, holds
from pools.questions.models import Answer


class Given(NamedTuple):
    """An answer that has been checked. An empty one skips the question, or removes its answer."""

    text: str = ""
    photo: str = ""


_EXPECTED = {
    AnswerType.PHONE: "Give a phone number with its country code, such as +44 20 7946 0123.",
    AnswerType.EMAIL: "Give an e-mail address, such as ann@example.com.",
    AnswerType.NUMBER: "Give a number in digits, such as 12 or 2.5.",
    AnswerType.PHOTO: "A photo can only be sent to the bot.",
}


@transaction.atomic
def set_answers(claim: Claim, answers: Mapping[str, str], actor: str) -> bool:
    """Check and store the given answers, by question, and return whether anything changed."""
    lock_holder(claim.holder.key)
    with open_books(claim.pool_id, actor) as books:
        claim = books.claims.get(pk=claim.pk)
        stored = dict(claim.answers.values_list("question", "text"))
        asked = {question.text: question for question in books.pool.asks}
        changes = {}
        for wording, text in answers.items():
            wording, text = one_line(wording), text.replace("\r\n", "\n").strip()
            if stored.get(wording) == text:
                continue
            if question := asked.get(wording):
                changes[wording] = Given(_checked(question, text, claim))
            elif wording in stored and not text:
                changes[wording] = Given()
            else:
                raise ValidationError({"answers": f"The pool does not ask {quoted(wording)}."})
        if any(each.text for each in changes.values()) and not claim.is_live:
            raise Refused("The claim has ended, so its answers can only be removed.")
        return store(books, claim, changes)


def _checked(question: Question, text: str, claim: Claim) -> str:
    if not text:
        if not (question.required and claim.is_live):
            return ""
        flaw = "The question is required, so its answer cannot be empty."
    elif not (answer := formats.normalised(question, text)):
        choices = ", ".join(map(quoted, question.choices))
        flaw = f"Choose one of {choices}." if choices else _EXPECTED[question.type]
    elif len(answer) > MAX_ANSWER:
        flaw = f"An answer has at most {MAX_ANSWER:,} characters, and this one has {len(text):,}."
    else:
        return answer
    raise ValidationError({"answers": f"{quoted(question.text)}: {flaw}"})


def store(books: Books, claim: Claim, answers: Mapping[str, Given]) -> bool:
    """Store checked answers, and move on a hold that lacked only these. The holder is locked."""
    stored = {each.question: Given(each.text, each.photo) for each in claim.answers.all()}
    changed = {wording: each for wording, each in answers.items() if stored.get(wording) != each}
    for wording, each in changed.items():
        values = each._asdict() | {"answered_at": books.now}
        claim.answers.update_or_create(question=wording, defaults=values)
    if changed:
        books.record(Event.Kind.ANSWERED, claim=claim)
    holds.move_on_if_answered(books, claim)
    return bool(changed)


def asked_of(claim: Claim) -> list[Question]:
    """The questions that its holder is asked as it stands now, with the required ones first."""
    questions = sorted(claim.pool.asks, key=lambda question: not question.required)
    is_applicant = claim.state == Claim.State.APPLIED or claim.pool.needs_approval
    if claim.state == Claim.State.GRANTED or (is_applicant and not holds.awaits_answers(claim)):
        return questions if claim.is_live else []
    return [each for each in questions if each.required and claim.state == Claim.State.HELD]


def next_question(claim: Claim, answers: Mapping[str, str]) -> Question | None:
    """A question that was skipped is asked again only if it has become required since."""
    for question in asked_of(claim):
        if question.text not in answers or (question.required and not answers[question.text]):
            return question
    return None


def earlier_answers(claims: Sequence[Claim]) -> dict[tuple[int, str], Given]:
    """By claim id and question, what its holder last answered to the same question elsewhere."""
    wordings = {question.text for claim in claims for question in claim.pool.asks}
    theirs = Answer.objects.filter(claim__holder__in={claim.holder_id for claim in claims})
    rows = theirs.filter(question__in=wordings).exclude(text="").order_by("answered_at", "pk")
    by_holder = defaultdict(list)
    found: dict[tuple[int, str], Given] = {}
    for claim in claims:
        by_holder[claim.holder_id].append(claim.pk)
    for holder_id, claim_id, wording, *answer in rows.values_list(
        "claim__holder", "claim", "question", "text", "photo"
    ):
        found |= {(pk, wording): Given(*answer) for pk in by_holder[holder_id] if pk != claim_id}
    return found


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
            holds.move_on_all_answered(books)
    return moved


def given(pool: Pool) -> QuerySet[Answer]:
    """The pool's answers, without the rows of skipped questions."""
    return Answer.objects.filter(claim__pool=pool).exclude(text="")


def earlier_wordings(pool: Pool) -> dict[str, int]:
    """How many answers each question has that the pool no longer asks."""
    rows = given(pool).exclude(question__in=[question.text for question in pool.asks])
    return dict(rows.values_list("question").annotate(Count("pk")).order_by("question"))


def wordings(pool: Pool) -> list[str]:
    """Every question that can have answers: those that are asked, and then the earlier ones."""
    return [*(question.text for question in pool.asks), *earlier_wordings(pool)]


def by_question(pool: Pool, answers: Iterable[Answer]) -> dict[str, str]:
    """One claim's answers in the order of the pool's questions, without the skipped ones."""
    texts = {answer.question: answer.text for answer in answers if answer.text}
    order = [question.text for question in pool.asks if question.text in texts]
    return {wording: texts[wording] for wording in (*order, *sorted(texts))}


def of_claims(
    pool: Pool, ids: Collection[int], *, with_codes: bool = True
) -> dict[int, dict[str, str]]:
    found = rows_of(ids, with_codes=with_codes)
    return {pk: by_question(pool, found[pk]) if pk in found else {} for pk in ids}


def rows_of(ids: Collection[int], *, with_codes: bool) -> dict[int, list[Answer]]:
    """Without `with_codes`, a code of the person's own is masked if they wrote it in an answer."""
    answers = list(Answer.objects.filter(claim__in=ids).annotate(key=F("claim__holder__key")))
    if not with_codes:
        codes = masking.codes_of({answer.key for answer in answers})
        for answer in answers:
            answer.text = masking.hide(answer.text, codes[answer.key])
    found: dict[int, list[Answer]] = defaultdict(list)
    for answer in answers:
        found[answer.claim_id].append(answer)
    return found
