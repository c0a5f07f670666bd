"""What the first release does before it stops. Every import is that release's own."""

from unittest.mock import patch

from bot.outbox import broadcasts, pacing, posts
from bot.sandbox import Cut
from pools import operating
from pools.api import keys
from pools.lifecycle import call_off, create_pool
from pools.models import ApiKey, Claim
from tests.support.driver import buttons

CHANNEL = -1001000000001
PEOPLE = range(1, 18)
ACTOR = "command"
CHATS = (CHANNEL, *PEOPLE)


def play(dibs, telegram, clock):
    """Returns what the test needs besides the rows and the chats."""
    person = telegram.person

    def buy(number, slug):
        (invoice,) = dibs.say(person(number), f"/claim {slug}")
        assert dibs.post(person(number).checkout(invoice, deliver=False))["ok"]
        dibs.post(payment := person(number).charge(invoice, deliver=False))
        dibs.drain()
        return payment

    telegram.add_chat(CHANNEL)
    posts.announce(create_pool("keys", ACTOR, codes=["K-1", "K-2", "K-3", "K-4"]), CHANNEL, ACTOR)
    dibs.say(person(1), "/claim keys")
    (post,) = telegram.messages(CHANNEL)
    dibs.press(person(2), *buttons(post).values(), post)

    create_pool("seats", ACTOR, capacity=1, waitlist=True, offer_seconds=3600)
    for number in (3, 4, 5, 6):
        dibs.say(person(number), "/claim seats")
    dibs.say(person(3), "/cancel seats")

    create_pool("gig", ACTOR, capacity=4, price_stars=25, hold_seconds=3600, buyer_may_cancel=True)
    dibs.say(person(7), "/claim gig")
    payment = buy(8, "gig")
    buy(9, "gig")
    dibs.say(person(10), "/claim gig")

    rained_off = create_pool("picnic", ACTOR, capacity=2, price_stars=10)
    buy(11, "picnic")
    dibs.say(person(12), "/claim picnic")

    create_pool("free", ACTOR, capacity=10)
    telegram.fail("sendMessage", Cut(accepted=True))
    dibs.say(person(13), "/claim free")
    for number in (14, 15, 16):
        dibs.say(person(number), "/help")
    dibs.say(person(17), "/stop")
    dibs.expects_failures = True
    with patch("bot.inbox.recording.handle", side_effect=ZeroDivisionError("a bug")):
        dibs.say(person(16), "/claim free")

    # From here on nothing is swept, and what is queued last stays queued.
    broadcasts.CHUNK = 4
    broadcasts.start(news := broadcasts.save_draft("news", "<b>Big</b> news", ACTOR))
    broadcasts.queue_chunk(news)
    while dibs.send_once():
        pass
    dibs.post(person(14).say("/claim free", deliver=False))
    assert len(pacing.lease(10)) == 1
    broadcasts.queue_chunk(news)
    dibs.post(claim := person(15).say("/claim free", deliver=False))
    operating.release(Claim.objects.get(holder__key="tg:9"), ACTOR)
    call_off(rained_off, ACTOR)
    return {"handled_updates": [payment, claim], "api_key": keys.issue(ApiKey(name="shop"))}
