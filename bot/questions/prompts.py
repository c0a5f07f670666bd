"""The messages that ask a question. The key of each names its claim and its question.

They have no `claim`, because one that arrived would then be taken for the news of that slot.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from bot import queries
from bot.models import Message
from bot.outbox.queue import cancel, enqueue
from bot.questions import cards
from bot.words.values import Html
from pools.kit import chunks
from pools.kit.bots import of_this_bot
from pools.locks import lock_pools
from pools.models import Claim, Event, Pool
from pools.models.questions import Question
from pools.queries import CHUNK
from pools.questions import answering
from pools.questions.answering import Given
from pools.questions.holds import awaits_answers, holds_for_answers
from pools.questions.models import Answer

PREFIX = "ask:"
State = Claim.State
_ENDINGS = (Event.Kind.RELEASED, Event.Kind.EXPIRED, Event.Kind.DECLINED)


def ask_winners(claims: Sequence[Claim]) -> None:
    """They are being shown their slots for the first time. That news is sent before any reply."""
    if asking := [claim for claim in claims if claim.pool.questions]:
        enqueue(_next_prompts(asking, _chats_of(asking)))


def after_cards(shown: Sequence[Message]) -> list[Message]:
    """The next open question follows each card of an application or of a hold for answers."""
    asking = {
        card.claim: card
        for card in shown
        if card.claim and (awaits_answers(card.claim) or card.claim.state == State.APPLIED)
        if card.claim.pool.questions
    }
    if not asking:
        return []
    chats = {claim.holder_id: card.chat_id for claim, card in asking.items()}
    kinds = {claim.pk: card.kind for claim, card in asking.items()}
    unsent = queries.unsettled_messages(set(chats.values()))
    on_their_way = {subject_of(each) for each in unsent if str(each.key).startswith(PREFIX)}
    prompts = _next_prompts(list(asking), chats, uuid4().hex)
    for prompt in prompts:
        # With the priority and the line of its card, it leaves right after that.
        prompt.kind = kinds[subject_of(prompt)[0]]
    return [prompt for prompt in prompts if subject_of(prompt) not in on_their_way]


def ask_everybody(pool: Pool) -> int:
    """Ask the questions that were added after the claims, and return how many people are asked."""
    told = Q(state=State.GRANTED, collected_at__isnull=False) | Q(state=State.APPLIED)
    return _ask_unasked(pool, pool.claims.filter(told))


def follow_changes(events: Sequence[Event], **signal: Any) -> None:
    """A hold must not wait for an unasked question, and a claim that has ended is asked no more."""
    for event in events:
        is_edit = event.kind == Event.Kind.CHANGED and "questions" in event.reason.split(", ")
        if is_edit and event.pool and event.pool.asks_first:
            _ask_unasked(event.pool, holds_for_answers(event.pool))

    ended = [e for e in events if e.kind in _ENDINGS and e.pool and e.pool.questions]
    if chats := [chat for e in ended if e.holder and (chat := e.holder.telegram_id)]:
        claim_ids = {event.claim_id for event in ended}
        queued = _prompts().filter(chat_id__in=chats, state=Message.State.QUEUED)
        theirs = [each.pk for each in queued if subject_of(each)[0] in claim_ids]
        cancel(Message.objects.filter(pk__in=theirs), "The person no longer has the slot.")


def ask(claim: Claim, question: Question, chat_id: int, above: Sequence[Html] = ()) -> Message:
    """Ask in reply to something that the person did."""
    is_answered = claim.answers.filter(question=question.text).exclude(text="").exists()
    earlier = answering.earlier_answers([claim]).get((claim.pk, question.text))
    params = cards.prompt(claim, question, above, is_answered=is_answered, earlier=earlier)
    return _prompt(claim, question, chat_id, params, uuid4().hex)


def what_comes_next(claim: Claim, chat_id: int, above: Sequence[Html] = ()) -> Message:
    """The first question that is still open, or else the list of answers."""
    answers = dict(claim.answers.values_list("question", "text"))
    if question := answering.next_question(claim, answers):
        return ask(claim, question, chat_id, above)
    return list_of_answers(claim, chat_id, above)


def list_of_answers(claim: Claim, chat_id: int, above: Sequence[Html] = ()) -> Message:
    answers = {each.question: Given(each.text, each.photo) for each in claim.answers.all()}
    return message_about(claim, chat_id, cards.summary(claim, answers, above))


def message_about(claim: Claim, chat_id: int, params: dict[str, Any]) -> Message:
    """While a hold's clock runs, its questions must not wait behind the replies to a crowd."""
    kind = Message.Kind.NEWS if awaits_answers(claim) else Message.Kind.REPLY
    return Message(chat_id=chat_id, kind=kind, line=claim.pool_id, params=params)


def prompts_in(chat_id: int) -> QuerySet[Message]:
    return _prompts().filter(chat_id=chat_id)


def subject_of(prompt: Message) -> tuple[int, str]:
    """The claim's id and the question's tag."""
    _, claim_id, tag, _ = str(prompt.key).split(":")
    return int(claim_id), tag


def _prompts() -> QuerySet[Message]:
    return Message.objects.filter(of_this_bot(), key__startswith=PREFIX)


def _ask_unasked(pool: Pool, claims: QuerySet[Claim]) -> int:
    ids, asked = list(claims.order_by("pk").values_list("pk", flat=True)), 0
    for chunk in chunks.split(ids, CHUNK):
        with transaction.atomic():
            (pool,) = lock_pools([pool.pk])
            current = list(claims.filter(pk__in=chunk).select_related("holder"))
            for claim in current:
                claim.pool = pool
            prompts = _next_prompts(current, _chats_of(current))
            earlier = _prompts().filter(chat_id__in=[each.chat_id for each in prompts])
            used = {subject_of(each) for each in earlier.only("key")}
            fresh = [each for each in prompts if subject_of(each) not in used]
            enqueue(fresh)
            asked += len(fresh)
    return asked


def _chats_of(claims: Sequence[Claim]) -> dict[int, int]:
    """By holder id, the chats of those whom the bot can reach."""
    contacts = queries.contacts_of({claim.holder_id for claim in claims})
    return {contact.pk: contact.chat_id for contact in contacts if not contact.blocked}


def _next_prompts(
    claims: Sequence[Claim], chats: Mapping[int, int], occasion: str = ""
) -> list[Message]:
    answers: dict[int, dict[str, str]] = defaultdict(dict)
    for row in Answer.objects.filter(claim__in=claims):
        answers[row.claim_id][row.question] = row.text
    earlier, prompts = answering.earlier_answers(claims), []
    for claim in claims:
        question = answering.next_question(claim, answers[claim.pk])
        if question and claim.holder_id in chats:
            params = cards.prompt(claim, question, earlier=earlier.get((claim.pk, question.text)))
            prompts.append(_prompt(claim, question, chats[claim.holder_id], params, occasion))
    return prompts


def _prompt(
    claim: Claim, question: Question, chat_id: int, params: dict[str, Any], occasion: str
) -> Message:
    """A prompt with no occasion has a fixed key, so it is queued at most once."""
    prompt = message_about(claim, chat_id, params)
    prompt.key = f"{PREFIX}{claim.pk}:{question.tag}:{occasion}"
    return prompt
