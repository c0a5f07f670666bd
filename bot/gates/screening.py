"""The entry rules that need no call to Telegram: a username, Premium and the challenge."""

import secrets
from collections.abc import Sequence

from django.utils import timezone

from bot import buttondata
from bot.claims.links import claim_data
from bot.claims.texts import answers
from bot.gates import texts
from bot.gates.models import Challenge
from bot.gates.refusing import GateRefuser, link_to_bot
from bot.telegram.markup import Narrow, Text
from bot.turns import Response, Turn, press_answer, quietly
from bot.words.phrases import Phrase
from pools import admission
from pools.claiming import own_claims_in
from pools.errors import Refusal
from pools.gates.rules import Rule
from pools.kit.backoff import Backoff
from pools.models import Pool

PICTURES = "🍎🚗🐶⚽🌵🎸🔑🐟🌙🍕🎈📚"
OTHERS_SHOWN = 4
# After this many wrong answers each further one costs a wait, so that guessing is slow.
FREE_GUESSES = 1
WAIT = Backoff(10 * 60, 24 * 3600)

_random = secrets.SystemRandom()


def screen(pool: Pool, turns: Sequence[Turn]) -> dict[int, Response]:
    """By holder id, the answers to the newcomers who fail a rule."""
    # A kept claim passed these rules before it was kept.
    turns = [turn for turn in turns if not turn.request.was_kept] if pool.entry_rules else []
    own = own_claims_in(pool, [turn.holder.pk for turn in turns], withdrawn=True) if turns else {}
    newcomers = [turn for turn in turns if turn.holder.pk not in own]
    challenges = _challenges(pool, newcomers)
    refuser, shut = GateRefuser(pool), admission.refusal_of_everyone(pool, timezone.now())
    stopped: dict[int, Response] = {}
    changed: list[Challenge] = []
    for turn in newcomers:
        key, request = turn.holder.pk, turn.request
        lack, challenge = _lack(pool, turn), challenges.get(key)
        is_due = bool(challenge and not challenge.passed)
        # A giveaway takes an unchecked entry and checks at the draw, but not for a boost.
        is_unchecked = Rule.BOOST in pool.entry_rules and request.member is None and pool.is_draw
        if not (lack or is_due or is_unchecked):
            continue
        # Nobody should go and meet a rule for a pool that would then refuse them anyway.
        if refusal := admission.refusal_of_person(turn.holder) or shut:
            stopped[key] = refuser.refuse(turn, refusal)
            continue
        if lack:
            stopped[key] = turn.say(f"{pool.slug}: {lack.name.partition('.')[2]}", lack)
        elif challenge and is_due and (question := _ask(turn, pool, challenge, changed)):
            stopped[key] = question
        elif is_unchecked:
            stopped[key] = refuser.refuse(turn, Refusal.UNCHECKED)
    Challenge.objects.bulk_create(
        changed,
        update_conflicts=True,
        unique_fields=["holder", "pool"],
        update_fields=["answer", "wrong_answers", "wait_until", "passed"],
    )
    return stopped


def _lack(pool: Pool, turn: Turn) -> Phrase | None:
    user = turn.request.user
    if Rule.USERNAME in pool.entry_rules and not user.username:
        return texts.NO_USERNAME
    return texts.NO_PREMIUM if Rule.PREMIUM in pool.entry_rules and not user.is_premium else None


def _challenges(pool: Pool, turns: Sequence[Turn]) -> dict[int, Challenge]:
    """By holder id. Someone who has not been asked yet gets one that is not saved."""
    if Rule.CHALLENGE not in pool.entry_rules:
        return {}
    keys = [turn.holder.pk for turn in turns]
    saved = {each.holder_id: each for each in Challenge.objects.filter(pool=pool, holder__in=keys)}
    return {
        key: saved.get(key) or Challenge(pool=pool, holder_id=key, answer=_random_picture())
        for key in keys
    }


def _ask(turn: Turn, pool: Pool, challenge: Challenge, changed: list[Challenge]) -> Response | None:
    """Returns None if they have just given the right answer."""
    request, voice, now = turn.request, turn.voice.about(pool), timezone.now()
    outcome = f"{pool.slug}: challenge"
    if not request.is_private:
        link = link_to_bot(turn, pool)
        if request.is_press or not link:
            words = voice.plain(texts.CHALLENGE_IN_PRIVATE)
            said = Response(outcome, answer=press_answer(words, url=link))
            return said if request.is_press else turn.say(outcome, texts.CHALLENGE_IN_PRIVATE)
        text = voice.message(
            texts.CHALLENGE_IN_PRIVATE, [voice.link(answers.OPEN_BOT_BUTTON, link)]
        )
        return Response(outcome, [turn.reply(text.params())])
    may_answer = not (challenge.wait_until and challenge.wait_until > now)
    # An answer counts only once they have been shown a question.
    has_answered = may_answer and request.pick is not None and bool(challenge.pk)
    if has_answered or not challenge.pk:
        changed.append(challenge)
    if has_answered and request.pick == challenge.answer:
        challenge.passed = True
        return None
    if has_answered:
        challenge.answer, challenge.wrong_answers = _random_picture(), challenge.wrong_answers + 1
        if (too_many := challenge.wrong_answers - FREE_GUESSES) > 0:
            challenge.wait_until, may_answer = now + WAIT.after_failures(too_many), False
    if not may_answer:
        return turn.say(f"{outcome} failed", texts.CHALLENGE_WAIT, time=challenge.wait_until)
    phrase = texts.CHALLENGE_WRONG if has_answered else texts.CHALLENGE
    question = _question(voice.message(phrase), challenge, claim_data(pool, request.party, request))
    return Response(outcome, [turn.reply(question.params())], quietly(turn))


def _question(words: Text, challenge: Challenge, data: str) -> Text:
    """Each button makes the same claim again, so the link's tag and the party's size carry on."""
    twice = PICTURES[challenge.answer]
    row = [twice, twice, *_random.sample(PICTURES.replace(twice, ""), OTHERS_SHOWN)]
    _random.shuffle(row)
    buttons = [
        Narrow(text=picture, callback_data=buttondata.pick(data, number))
        for number, picture in enumerate(PICTURES)
    ]
    return Text(f"{words.text}\n\n{' '.join(row)}", words.entities, [*buttons])


def _random_picture() -> int:
    return _random.randrange(len(PICTURES))
