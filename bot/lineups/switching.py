"""Answering someone whom a lineup's rules have stopped, and asking whether they want to switch."""

from collections.abc import Sequence

from bot import buttondata
from bot.claims.texts import answers
from bot.claims.tidying import tidy_pressed
from bot.identity import deep_link
from bot.lineups import texts
from bot.lineups.cards import label_of, labels_of
from bot.turns import Response, Turn, press_answer
from bot.words.values import Html
from bot.words.voice import Voice
from pools.claiming import Result
from pools.errors import Refusal
from pools.lineups import rules
from pools.models import Claim, Lineup, Pool

# Why a slot cannot be given up for another.
_WHY_NOT = {
    Refusal.CODE_SEEN: texts.CODE_SEEN,
    Refusal.CHECKED_IN: texts.PASS_USED,
    Refusal.TOO_LATE: texts.TOO_LATE,
    Refusal.PRICES_DIFFER: texts.PRICES_DIFFER,
}
_NO_ROOM = (Refusal.SOLD_OUT, Refusal.NO_ROOM, Refusal.PARTY_SIZE)
_OUTDATED = (Refusal.NO_CLAIM, Refusal.NOT_AN_OPTION, Refusal.NEEDS_APPROVAL)
_OURS = (Refusal.AT_LIMIT, Refusal.NEEDS_SLOT)
MAX_CHOICES = 10


def refusals(pool: Pool, turns: Sequence[Turn], results: Sequence[Result]) -> dict[int, Response]:
    """By holder id."""
    responses, stopped = {}, []
    for turn, result in zip(turns, results, strict=True):
        is_switch, outcome = turn.request.action == "swap", f"{pool.slug}: {result.refusal}"
        if is_switch:
            tidy_pressed(turn.request)
        if is_switch and result.refusal in _NO_ROOM:
            responses[turn.holder.pk] = turn.say(outcome, texts.NO_ROOM)
        elif is_switch and result.refusal in _OUTDATED:
            responses[turn.holder.pk] = turn.say(outcome, answers.OUTDATED)
        elif result.refusal in _OURS or (is_switch and result.refusal in _WHY_NOT):
            stopped.append((turn, result, outcome))
    if stopped:
        # It may have joined its lineup since the batch first read it.
        pool = Pool.objects.select_related("lineup").get(pk=pool.pk)
        slots = rules.slots_of([turn.holder.pk for turn, *_ in stopped], pool.family)
        assert pool.lineup
        for turn, result, outcome in stopped:
            responses[turn.holder.pk] = (
                _needs(turn, pool.lineup, outcome)
                if result.refusal is Refusal.NEEDS_SLOT
                else _at_limit(turn, pool.lineup, pool, slots[turn.holder.pk], outcome)
            )
    return responses


def _needs(turn: Turn, lineup: Lineup, outcome: str) -> Response:
    assert lineup.needs
    voice, needs = turn.voice, lineup.needs
    title = needs.in_language("title", voice.language)
    response = turn.say(outcome, texts.NEEDS_SLOT, other=title)
    # The name of a pool that is not listed is for its operator to give out.
    if needs.listed and response.replies:
        name = needs.link_name if isinstance(needs, Pool) else needs.slug
        there = voice.button(texts.GO_BUTTON, buttondata.claim(name), other=title)
        response.replies = [
            turn.reply(voice.message(texts.NEEDS_SLOT, [there], other=title).params())
        ]
    return response


def _at_limit(turn: Turn, lineup: Lineup, pool: Pool, slots: list[Claim], outcome: str) -> Response:
    voice, request = turn.voice, turn.request
    party = next((claim.party for claim in slots if claim.pool_id == pool.pk), None)
    others, choices = (
        rules.rivals(lineup, pool, slots),
        rules.switchable(lineup, pool, slots, party),
    )
    have = labels_of(voice, others)
    if not choices:
        reasons = (rules.refusal_to_switch(old, pool, party or old.party) for old in others)
        phrase = next((_WHY_NOT[each] for each in reasons if each in _WHY_NOT), texts.AT_LIMIT)
        return turn.say(outcome, phrase, other=have)
    link = deep_link(turn.bot_username, request.slug or pool.link_name)
    if request.is_private:
        response = turn.note(outcome, answers.CONFIRM)
        response.replies = [turn.reply(_question(turn, pool, choices[:MAX_CHOICES], have))]
    elif request.is_press and link:
        # The link claims again, and so asks in the private chat.
        response = Response(outcome, answer=press_answer(url=link))
    else:
        response = turn.say(outcome, texts.IN_PRIVATE, other=have)
    return response


def _question(turn: Turn, pool: Pool, choices: list[Claim], have: str) -> dict[str, object]:
    voice, payload = turn.voice, turn.request.token or pool.link_name
    buttons = [
        voice.button(
            texts.SWITCH_BUTTON, buttondata.swap(old, payload), other=label_of(voice, old.pool)
        )
        for old in choices
    ]
    # The second tap of a double tap lands on the lowest button, so that one changes nothing.
    buttons.append(voice.button(texts.KEEP_BUTTON, buttondata.of_state("keep", choices[0])))
    text = voice.message(texts.QUESTION, buttons, other=have)
    for old in choices:
        if line := warning(voice, old, pool):
            text = voice.extended(text, line)
    return text.params()


def warning(voice: Voice, claim: Claim, in_its_place: Pool | None = None) -> Html | None:
    if not (ending := rules.would_end_with(claim, in_its_place)):
        return None
    return voice.about(claim.pool).line(texts.ENDS_TOO, other=labels_of(voice, ending))
