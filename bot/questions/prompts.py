"""The messages that ask. Each one's key says of which claim and question.

They are not tied to their claim, or one that arrives would pass for the news of its slot.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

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
from pools.questions.models import Answer

PREFIX = "ask:"


def ask_winners(claims: Sequence[Claim]) -> None:
    """They are being shown their slots for the first time. That news goes before any reply."""
    if asking := [claim for claim in claims if claim.pool.questions]:
        enqueue(_first_prompts(asking))


def ask_everybody(pool: Pool) -> int:
    """For questions that came after the slots. Returns how many people are asked."""
    granted = pool.claims.filter(state=Claim.State.GRANTED).exclude(collected_at=None)
    ids, asked = list(granted.order_by("pk").values_list("pk", flat=True)), 0
    for chunk in chunks.split(ids, CHUNK):
        with transaction.atomic():
            (pool,) = lock_pools([pool.pk])
            claims = pool.claims.filter(pk__in=chunk, state=Claim.State.GRANTED)
            prompts = _first_prompts(list(claims.select_related("holder")))
            earlier = _prompts().filter(chat_id__in=[each.chat_id for each in prompts])
            used = {subject_of(each) for each in earlier.only("key")}
            fresh = [each for each in prompts if subject_of(each) not in used]
            enqueue(fresh)
            asked += len(fresh)
    return asked


def withdraw(events: Sequence[Event], **signal: Any) -> None:
    """Whoever has lost their slot is asked nothing more."""
    ended = [e for e in events if e.kind == Event.Kind.RELEASED and e.pool and e.pool.questions]
    if chats := [chat for e in ended if e.holder and (chat := e.holder.telegram_id)]:
        claim_ids = {event.claim_id for event in ended}
        queued = _prompts().filter(chat_id__in=chats, state=Message.State.QUEUED)
        theirs = [each.pk for each in queued if subject_of(each)[0] in claim_ids]
        cancel(Message.objects.filter(pk__in=theirs), "The person no longer has the slot.")


def ask(claim: Claim, question: Question, chat_id: int, above: Sequence[Html] = ()) -> Message:
    """In answer to something that the person did."""
    is_answered = claim.answers.filter(question=question.text).exclude(text="").exists()
    params = cards.prompt(claim, question, above, is_answered=is_answered)
    return _message(claim, question, chat_id, params, uuid4().hex)


def what_comes_next(claim: Claim, chat_id: int, above: Sequence[Html] = ()) -> Message:
    """The first question that is neither answered nor skipped, or else the list of answers."""
    answers = dict(claim.answers.values_list("question", "text"))
    for question in claim.pool.asks:
        if question.text not in answers:
            return ask(claim, question, chat_id, above)
    params = cards.summary(claim, answers, above)
    return Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=params)


def prompts_in(chat_id: int) -> QuerySet[Message]:
    return _prompts().filter(chat_id=chat_id)


def subject_of(prompt: Message) -> tuple[int, str]:
    """The claim's id and the question's tag."""
    _, claim_id, tag, _ = str(prompt.key).split(":")
    return int(claim_id), tag


def _prompts() -> QuerySet[Message]:
    return Message.objects.filter(of_this_bot(), key__startswith=PREFIX)


def _first_prompts(claims: Sequence[Claim]) -> list[Message]:
    contacts = queries.contacts_of({claim.holder_id for claim in claims})
    chats = {contact.pk: contact.chat_id for contact in contacts if not contact.blocked}
    dealt_with = defaultdict(set)
    for pk, wording in Answer.objects.filter(claim__in=claims).values_list("claim", "question"):
        dealt_with[pk].add(wording)
    prompts = []
    for claim in claims:
        left = [each for each in claim.pool.asks if each.text not in dealt_with[claim.pk]]
        if left and claim.holder_id in chats:
            params = cards.prompt(claim, left[0])
            prompts.append(_message(claim, left[0], chats[claim.holder_id], params))
    return prompts


def _message(
    claim: Claim, question: Question, chat_id: int, params: dict[str, Any], occasion: str = ""
) -> Message:
    """With no occasion it is queued once, so Dibs never asks twice of its own accord."""
    key = f"{PREFIX}{claim.pk}:{question.tag}:{occasion}"
    return Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=params, key=key)
