"""A message whose form Telegram refuses goes again more plainly, and only once."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from bot.models import Message
from bot.outbox import plainer, unknown
from bot.outbox.queue import enqueue_one
from bot.outbox.sender import Sender
from bot.sandbox import Cut, Error, preview_of
from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from pools.lifecycle import create_pool
from pools.models import Claim, Code
from pools.operating import release
from tests.bot.shop import warnings
from tests.support.driver import buttons

NO_CHAT = Error(400, "Bad Request: chat not found")


@pytest.fixture
def keys(dibs, audited):
    return create_pool("keys", "test", title="Keys", codes=[f"K-{n}" for n in range(5)])


@pytest.fixture
def talk(dibs):
    return create_pool("talk", "test", capacity=5, starts_at=timezone.now() + timedelta(days=9))


def calls(dibs, method="sendMessage"):
    return [call.status for call in dibs.telegram.calls_to(method)]


def types(message):
    return {entity["type"] for entity in message.get("entities", [])}


def test_only_the_entity_that_the_error_names_is_dropped(dibs, talk, ann):
    dibs.telegram.refuse_entities("date_time", words="Bad Request: ENTITY_DATE_NEW_LIMIT")
    (card,) = dibs.say(ann, "/claim talk")
    assert ("bold" in types(card), "UTC" in card["text"], calls(dibs)) == (True, True, [400, 200])
    assert buttons(card)


def test_a_win_gets_through_unknown_words_and_teaches_every_sender(dibs, keys, ann, bob, clock):
    dibs.telegram.refuse_entities()
    dibs.telegram.refuse_buttons(words="Bad Request: QUUX in K-0")
    (card,) = dibs.say(ann, "/claim keys")
    assert ("K-0" in card["text"], buttons(card), calls(dibs)) == (True, {}, [400, 400, 200])
    assert Message.objects.get().params["entities"]
    (warning,) = [each for each in find_warnings(read_figures()) if each.key == "sent_plainer"]
    assert "“Bad Request: QUUX in …”" in warning.advice

    dibs.sender = Sender()
    assert ("K-1" in dibs.say(bob, "/claim keys")[0]["text"], calls(dibs)[3:]) == (True, [200])
    dibs.telegram.clear_faults()
    clock.shift(plainer.APPLIED_FOR)
    assert buttons(dibs.say(dibs.telegram.person(3), "/claim keys")[0])


def test_a_card_goes_without_any_button_but_an_offer_fails_and_warns(dibs, ann, bob):
    create_pool("gig", "test", capacity=1, waitlist=True, offer_seconds=600)
    dibs.say(ann, "/claim gig")
    dibs.say(bob, "/claim gig")
    dibs.telegram.refuse_buttons("callback_data")
    assert buttons(dibs.say(ann, "/mine")[0]) == {}
    release(Claim.objects.get(state="granted"), "test")
    dibs.drain()
    assert Message.objects.get(drawn_for__startswith="offered").state == "failed"
    assert "news_failed" in warnings()


def test_a_pass_comes_as_text_if_its_picture_is_refused(dibs, talk, ann):
    dibs.say(ann, "/claim talk")
    dibs.telegram.fail("sendPhoto", Error(400, "Bad Request: IMAGE_PROCESS_FAILED"))
    (message,) = dibs.say(ann, "/pass")
    assert Message.objects.latest("pk").params["qr_code"] in message["text"]


def test_a_post_and_its_edit_keep_their_button_and_show_no_preview(dibs, keys, ann, clock):
    dibs.telegram.add_chat(-1001, username="news")
    dibs.telegram.refuse_entities()
    call_command("announce", "keys", "--chat", "@news")
    dibs.drain()
    assert not preview_of(dibs.telegram.messages(-1001)[0])
    dibs.say(ann, "/claim keys")
    clock.shift(10)
    dibs.drain()
    (post,) = dibs.telegram.messages(-1001)
    assert ("4 of 5" in post["text"], "https://t.me/" in post["text"]) == (True, True)
    assert (list(buttons(post)), preview_of(post)) == (["Claim"], "")


@pytest.mark.parametrize("fault", [Cut(accepted=True), Error(500), NO_CHAT, Error(403)], ids=str)
def test_nothing_but_a_refusal_of_the_form_is_tried_again(dibs, keys, ann, fault):
    dibs.telegram.fail("sendMessage", fault)
    dibs.say(ann, "/claim keys")
    assert len(calls(dibs)) == 1


def test_a_plainer_try_with_no_answer_is_not_repeated_and_a_reply_proves_it(dibs, ann):
    dibs.say(ann, "/start")
    link = {"inline_keyboard": [[{"text": "Open", "url": "https://a.example/"}]]}
    sent = enqueue_one(
        Message(chat_id=1, kind="reply", params={"text": "Hi", "reply_markup": link})
    )
    dibs.telegram.fail("sendMessage", Error(400, "Bad Request: BUTTON_URL_INVALID"))
    dibs.send_once()
    dibs.telegram.fail("sendMessage", Cut(accepted=True))
    dibs.drain()
    assert [each["text"] for each in ann.messages[1:]] == ["Hi\n\nOpen: https://a.example/"]
    dibs.say(ann, "Thanks", reply_to=ann.messages[1])
    assert Message.objects.get(pk=sent.pk).state == "sent"


@pytest.mark.both
@pytest.mark.parametrize("cure", ["resend", "/mine"])
def test_news_that_failed_for_good_is_not_collected_until_it_arrives(dibs, keys, ann, cure):
    dibs.telegram.fail("sendMessage", Error(400, "Bad Request: QUUX"), times=3)
    assert dibs.say(ann, "/claim keys") == []
    assert Claim.objects.get().collected_at is None
    assert {"news_failed", "sent_plainer"} & warnings() == {"news_failed"}
    if cure == "resend":
        assert unknown.resend(Message.objects.get(), "test")
        dibs.drain()
    else:
        dibs.say(ann, cure)
    (card,) = ann.messages
    assert ("code" in types(card), "news_failed" in warnings()) == (True, False)
    assert Claim.objects.get().collected_at


def test_a_code_whose_news_failed_is_not_given_again(dibs, keys, ann):
    """While it counted as collected, the admin and the API were free to show it."""
    dibs.telegram.fail("sendMessage", NO_CHAT)
    dibs.say(ann, "/claim keys")
    release(Claim.objects.get(), "test")
    assert Code.objects.get(value="K-0").state == "retired"


def test_a_resend_that_fails_leaves_collected_what_may_have_arrived(dibs, keys, ann):
    dibs.telegram.fail("sendMessage", Cut(accepted=True))
    dibs.say(ann, "/claim keys")
    dibs.telegram.fail("sendMessage", NO_CHAT)
    unknown.resend(Message.objects.get(), "test")
    dibs.drain()
    assert (Message.objects.get().state, bool(Claim.objects.get().collected_at)) == ("failed", True)
