import pytest
from django.contrib.admin.models import LogEntry

from bot.models import Decision, Message
from bot.outbox.queue import enqueue, enqueue_one
from bot.sandbox import Cut
from tests.config.accounts import read, told

QUEUE = "/admin/bot/message/"


@pytest.fixture
def lose(dibs, telegram):
    """Makes an unknown message that never arrived."""

    def lose(user_id):
        telegram.fail("sendMessage", Cut(accepted=False))
        dibs.say(telegram.person(user_id, username=f"user{user_id}"), "/help")
        return Message.objects.get(chat_id=user_id, state="unknown")

    return lose


def decide(client, message, decision):
    shown = {"attempt_number": message.attempt_number}
    return told(client.post(f"{QUEUE}{message.pk}/do/{decision}/", shown))


@pytest.mark.parametrize(
    ("decision", "state"), [("mark_sent", "sent"), ("give_up", "cancelled"), ("resend", "queued")]
)
def test_a_decision_settles_it_under_the_operators_name(ann, lose, decision, state):
    message = lose(7)
    decide(ann, message, decision)
    assert Message.objects.get().state == state
    assert Decision.objects.get().actor == "admin:ann"
    assert "admin:ann" in read(ann, f"{QUEUE}{message.pk}/change/")


def test_a_double_click_resends_once_even_if_the_resend_is_unknown_too(ann, lose, dibs, telegram):
    message = lose(7)
    link = f"{QUEUE}{message.pk}/do/resend/?attempt_number=1"
    assert link in read(ann, f"{QUEUE}{message.pk}/change/")
    assert "will get it twice" in read(ann, link)
    decide(ann, message, "resend")
    telegram.fail("sendMessage", Cut(accepted=True))
    dibs.drain()
    assert "since you saw it" in decide(ann, message, "resend")
    dibs.drain()
    assert len(telegram.messages(7)) == 1


def test_a_bulk_resend_asks_first_and_skips_what_has_changed(ann, lose):
    first, second = lose(7), lose(8)
    selection = {"action": "resend", "_selected_action": [first.pk, second.pk]}
    question = ann.post(QUEUE, selection)
    assert not Decision.objects.exists()
    Message.objects.filter(pk=second.pk).update(attempt_number=2)
    assert "1 left unchanged" in told(
        ann.post(question.context["action"], question.context["values"])
    )
    assert dict(Message.objects.values_list("chat_id", "state")) == {7: "queued", 8: "unknown"}


def test_a_refund_cannot_be_given_up(ann):
    refund = enqueue_one(Message(chat_id=7, kind="refund", params={"user_id": 7}))
    assert "cannot be given up" in decide(ann, refund, "give_up")
    assert Message.objects.get().state == "queued"


def test_the_switch_holds_all_sending(ann, dibs, telegram):
    for _ in range(2):
        ann.post(f"{QUEUE}switch/", {"sending": "off"})
    assert dibs.say(telegram.person(7), "/help") == []
    assert "Paused by admin:ann" in read(ann, QUEUE)
    ann.post(f"{QUEUE}switch/", {"sending": "on"})
    dibs.drain()
    assert len(telegram.messages(7)) == 1
    record = LogEntry.objects.latest("pk")
    assert (record.user.username, record.change_message) == ("ann", "Sending has resumed.")


def test_search_takes_a_chat_as_people_give_it(ann, lose):
    lose(7), lose(8)

    def found(term):
        return [row.chat_id for row in ann.get(QUEUE, {"q": term}).context["cl"].result_list]

    for term in ("7", " 7 ", "tg:7", "@User7", "user7"):
        assert found(term) == [7]
    for term in ("9" * 30, "@nobody", "7 OR 1", "²"):
        assert found(term) == []


def test_pages_hold_each_matching_row_once_newest_first(ann):
    states = ["sent", "sent", "failed"] * 40
    enqueue([Message(chat_id=n, kind="reply", state=state) for n, state in enumerate(states)])
    pages = [ann.get(QUEUE, {"state__exact": "sent", "p": p}).context["cl"] for p in (1, 2)]
    sent = [n for n, state in enumerate(states) if state == "sent"]
    assert [row.chat_id for page in pages for row in page.result_list] == sent[::-1]
