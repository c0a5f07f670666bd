import pytest

from bot.models import Attempt, Decision, Message
from bot.outbox import pacing, settling, unknown
from bot.sandbox import Cut
from bot.telegram.outcomes import Outcome, Verdict
from pools.lifecycle import create_pool
from tests.support.driver import buttons

SENT = Outcome(Verdict.SENT, result={"message_id": 5})
FLOODED = Outcome(Verdict.FLOODED, retry_after=1)


def state(message):
    message.refresh_from_db()
    return message.state


@pytest.fixture
def abandoned(dibs, queue, clock):
    """An attempt whose sender has been silent for longer than its lease."""
    message = queue()
    (attempt,) = pacing.lease(1)
    clock.shift(74)
    settling.expire_leases()
    assert state(message) == "sending"
    clock.shift(2)
    settling.expire_leases()
    assert state(message) == "unknown"
    return message, attempt


@pytest.mark.parametrize(("outcome", "then"), [(SENT, "sent"), (FLOODED, "queued")])
def test_a_late_answer_still_settles_its_attempt(abandoned, outcome, then):
    message, attempt = abandoned
    settling.settle([(attempt, outcome)])
    assert state(message) == then


@pytest.mark.parametrize("outcome", [SENT, FLOODED])
def test_a_late_answer_never_overwrites_a_newer_attempt(abandoned, outcome):
    message, attempt = abandoned
    unknown.resend(message, "admin:ann")
    pacing.lease(1)
    settling.settle([(attempt, outcome)])
    assert state(message) == "sending"
    results = Attempt.objects.order_by("number").values_list("result", flat=True)
    assert list(results) == ["sent" if outcome.ok else "not_sent", "in_flight"]


def test_a_late_success_spares_a_resend_that_has_not_left(abandoned):
    message, attempt = abandoned
    unknown.resend(message, "admin:ann")
    settling.settle([(attempt, SENT)])
    assert state(message) == "sent"


@pytest.mark.parametrize(
    ("decide", "then"), [(unknown.mark_sent, "sent"), (unknown.give_up, "cancelled")]
)
def test_an_operators_word_is_logged_and_stands(abandoned, decide, then):
    message, attempt = abandoned
    assert [decide(message, "admin:ann"), decide(message, "admin:ann")] == [True, False]
    settling.settle([(attempt, FLOODED)])
    assert state(message) == then
    assert Decision.objects.get().actor == "admin:ann"


def test_a_double_click_resends_once_even_if_the_resend_is_unknown_too(dibs, abandoned):
    message, _ = abandoned
    dibs.telegram.fail("sendMessage", Cut())
    assert unknown.resend(message, "admin:ann")
    dibs.drain()
    assert not unknown.resend(message, "admin:ann")
    assert state(message) == "unknown"


@pytest.fixture
def winner(dibs, clock):
    """Someone whose winning message arrived, although Dibs does not know that."""
    create_pool("seats", "test", title="Seats", capacity=1)
    person = dibs.telegram.person(7)
    dibs.telegram.fail("sendMessage", Cut())
    dibs.say(person, "/claim seats")
    assert Message.objects.get().state == "unknown"
    return person


def pointers(person):
    return [message for message in person.messages if "may not have reached" in message["text"]]


@pytest.mark.parametrize("how", ["press", "press on an old message", "reply"])
def test_a_press_or_a_reply_proves_arrival(dibs, winner, how):
    (news,) = winner.messages
    if how == "reply":
        dibs.say(winner, "thanks", reply_to=news)
    else:
        bare = {"chat": news["chat"], "message_id": news["message_id"], "date": 0}
        dibs.press(winner, buttons(news)["Cancel"], news if how == "press" else bare)
    proved = Message.objects.order_by("pk").first()
    assert (proved.state, proved.telegram_message_id) == ("sent", news["message_id"])


def test_a_press_on_a_twin_proves_nothing(dibs, winner):
    (card,) = dibs.say(winner, "/mine")
    dibs.press(winner, buttons(card)["Cancel"], card)
    assert Message.objects.order_by("pk").first().state == "unknown"


def test_unknown_news_gets_one_pointer_after_two_minutes(dibs, winner, clock):
    clock.shift(115)
    dibs.drain()
    assert not pointers(winner)
    dibs.telegram.fail("sendMessage", Cut())
    for _ in range(3):
        clock.shift(125)
        dibs.drain()
    assert len(pointers(winner)) == 1


@pytest.mark.parametrize("since", ["/mine", "/cancel seats"])
def test_no_pointer_for_someone_who_has_seen_it_since(dibs, winner, clock, since):
    dibs.say(winner, since)
    clock.shift(125)
    dibs.drain()
    assert not pointers(winner)


def test_an_unknown_greeting_gets_nothing(dibs, clock):
    dibs.telegram.fail("sendMessage", Cut())
    dibs.say(dibs.telegram.person(7), "/start")
    clock.shift(125)
    dibs.drain()
    assert Message.objects.get().state == "unknown"
