"""Entering a giveaway, and withdrawing from it."""

from bot.models import Message
from bot.sandbox import Error
from pools import operating
from pools.lifecycle import call_off, change_pool
from tests.draws.chat.conftest import CHANNEL
from tests.support.driver import buttons

GROUP = -1001000000010


def test_a_press_is_answered_with_the_ticket_and_queues_nothing(gift):
    gift.open()
    ann, stranger = gift.person(started=True), gift.person()
    queued = Message.objects.count()
    for _ in range(2):
        assert (
            gift.press(ann)["text"] == "You are in, with ticket 1. I will message you if you win."
        )
        answer = gift.press(stranger)
        assert answer["text"].startswith("You are in, with ticket 2. I cannot message you")
        assert "come back here after the draw" in answer["text"]
        assert answer["show_alert"]
    assert Message.objects.count() == queued
    assert gift.pool.entries == 2


def test_the_link_and_the_command_give_a_card_with_the_terms(gift, dibs, ann):
    gift.open(show_winners=True, collect_seconds=3600, exclude_winners_days=30)
    (card,) = dibs.say(ann, "/start gift")
    for words in ("with ticket 1", "Enter by", "within 30 days", "names will be", "have 1 hour"):
        assert words in card["text"]
    assert buttons(card) == {"Withdraw": f"cancel:{gift.claim(ann).pk}:entered"}
    for command in ("/claim gift", "/mine"):
        assert [each["text"] for each in dibs.say(ann, command)] == [card["text"]]


def test_a_stranger_in_a_group_is_shown_the_way_to_the_bot(gift, dibs, telegram, ann):
    gift.open()
    telegram.add_chat(GROUP, "supergroup")
    dibs.say(ann, f"/claim@{telegram.username} gift", chat_id=GROUP)
    reply = telegram.messages(GROUP)[-1]
    assert reply["text"].startswith("You are in, with ticket 1. I cannot")
    assert buttons(reply)["Open the bot"]["url"].endswith("?start=gift")


def test_a_non_member_is_refused_and_an_unchecked_one_is_taken(gift, telegram, ann, bob):
    gift.open(required_chat=str(CHANNEL))
    assert gift.press(ann)["text"].startswith("Join ")
    telegram.fail("getChatMember", Error(500))
    assert gift.press(bob)["text"].startswith("You are in, with ticket 1.")


def test_withdrawing_by_button_and_by_command_and_returning(gift, dibs, ann):
    gift.open()
    gone = "Ticket 1 is no longer in the draw for Gift."
    (card,) = dibs.say(ann, "/claim gift")
    for _ in range(2):
        assert dibs.press(ann, buttons(card)["Withdraw"], card)["text"] == gone
    assert (gift.pool.entries, buttons(ann.messages[0])) == (0, {})
    assert "no slots" in dibs.say(ann, "/mine")[0]["text"]

    assert "with ticket 1" in dibs.say(ann, "/claim gift")[0]["text"]
    assert list(buttons(dibs.say(ann, "/cancel")[0])) == ["Give up: Gift"]
    assert [each["text"] for each in dibs.say(ann, "/cancel gift")] == [gone]
    gift.seal()
    assert gift.press(ann)["text"] == gone


def test_a_sealed_entry_stays_and_a_newcomer_is_too_late(gift, dibs, ann, bob):
    gift.open()
    (card,) = dibs.say(ann, "/claim gift")
    gift.seal()
    assert "are sealed" in dibs.press(ann, buttons(card)["Withdraw"], card)["text"]
    assert "are sealed" in dibs.say(ann, "/cancel gift")[0]["text"]
    drawing = "Gift is still being drawn. Your ticket is 1."
    (shown,) = dibs.say(ann, "/mine")
    assert (shown["text"], buttons(shown), gift.press(ann)["text"]) == (drawing, {}, drawing)
    assert gift.press(bob)["text"] == "Too late: Gift is closed."


def test_a_call_off_is_told_to_those_who_are_in_the_draw(gift, dibs):
    ann, bob = gift.open().enter(2).people
    gift.press(stranger := gift.person())
    operating.release(gift.claim(ann), "test")
    call_off(gift.pool, "test")
    gift.wait(10)
    assert gift.news(ann) == gift.news(stranger) == []
    assert gift.news(bob) == ["Gift has been called off."]
    assert gift.press(bob)["text"] == "Gift has been called off."
    assert dibs.say(bob, "/mine")[0]["text"] == "Gift has been called off."
    assert (gift.post["text"], buttons(gift.post)) == ("Gift\n\nCalled off", {})


def test_the_list_calls_it_a_giveaway(gift, dibs, ann):
    gift.open(capacity=3, show_winners=True)
    (listing,) = dibs.say(ann, "/pools")
    assert listing["text"].startswith("Gift\nGiveaway of 3 prizes\nEnter by ")
    answer = dibs.press(ann, buttons(listing)["Enter: Gift"], listing)
    assert answer["text"].endswith("\nWinners' names will be published.")
    change_pool(gift.pool, "test", paused=True)
    assert dibs.say(ann, "/pools")[0]["text"].endswith("prizes\nPaused")
