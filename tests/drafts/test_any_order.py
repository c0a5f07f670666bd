"""A draft's updates, shuffled and repeated, end with the pool that was meant or with a question."""

import random
from itertools import count

import pytest

from bot.drafts.models import Draft
from bot.sandbox import Cut
from pools.models import Pool
from pools.posts.designs import design_of
from tests.drafts.rig import CHANNEL, picture

CODES = [f"KEY-{n:04}" for n in range(6)]
NEWS = "News (@our_news)"
TWO_IN_A_ROW = 0.3


def what_they_do(phone):
    """All that a hasty operator sends for the question in front of them."""
    ann, text, labels = phone.person, phone.text, phone.labels

    def say(*texts):
        return [ann.say(each, deliver=False) for each in texts]

    def tap(label):
        return [phone.pressing(label), phone.pressing(label)]

    if "What shall we make" in text:
        return tap("A giveaway")
    if "Send me the post" in text or "Now send the text" in text:
        album = {"media_group_id": str(phone.last["message_id"]), "deliver": False}
        first = ann.send_photo(picture("red"), "Keys\nSix of them.", **album)
        return [first, ann.send_photo(picture("blue"), **album)]
    if "How many winners" in text:
        return tap("I have codes to hand out")
    if "Codes so far: 6" in text:
        return tap("That is all")
    if "Paste the codes" in text or "Codes so far" in text:
        return say("\n".join(CODES[:3]), "\n".join(CODES[3:]))
    if "When is the draw" in text:
        # Each of these would be a valid answer to another step, too.
        return say("26.03.2028 18:00", "26.03.2028 18:00")
    if "Where shall I post" in text or "Must people be" in text:
        return tap(NEWS)
    assert "Publish now" in labels, text
    return tap("Publish now")


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 6))]
)
def test_shuffled_and_repeated_updates_make_the_same_pool(phone, telegram, seed, clock):
    clock.move_to("2027-03-01 12:00+00:00")
    chance, ids, delivered = random.Random(seed), count(10**6), []
    on_their_way, answered = [phone.person.say("/new", deliver=False)], set()
    for _ in range(150):
        if on_their_way:
            update = on_their_way.pop(chance.randrange(len(on_their_way)))
            phone.dibs.post(update)
            delivered.append(update)
        if chance.random() < 0.3:
            old = chance.choice(delivered)
            on_their_way.append(chance.choice([old, old | {"update_id": next(ids)}]))
        if on_their_way and chance.random() < TWO_IN_A_ROW:
            continue
        phone.settle()
        if Pool.objects.exists():
            break
        # While it is not published, there is always a question to answer.
        assert Draft.objects.get().step and phone.labels
        if phone.last["message_id"] not in answered and (not on_their_way or chance.random() < 0.5):
            answered.add(phone.last["message_id"])
            on_their_way += what_they_do(phone)
    for update in chance.sample(delivered + on_their_way, 10):
        phone.deliver(update | {"update_id": next(ids)})

    pool, (post,) = Pool.objects.get(), telegram.messages(CHANNEL)
    assert (pool.title, pool.description, pool.is_draw) == ("Keys", "Six of them.", True)
    assert sorted(pool.codes.values_list("value", flat=True)) == CODES
    assert f"{pool.closes_at.astimezone(pool.zone):%F %R}" == "2028-03-26 18:00"
    assert pool.required_chats == [str(CHANNEL)]
    assert design_of(pool).photo_id and "photo" in post
    assert not Draft.objects.get().step


def test_a_message_that_is_overtaken_by_a_press_goes_into_no_later_step(phone):
    phone.begin("An event")
    late = phone.person.say("tomorrow 18:00", deliver=False)
    phone.tap("20")
    phone.deliver(late)
    assert "did not use that message" in phone.text and "When does it start" in phone.text


def test_a_question_whose_send_was_cut_off_can_be_replied_to(phone, telegram):
    phone.say("/new")
    telegram.fail("sendMessage", Cut(accepted=True))
    phone.tap("A drop")
    assert "How many people" in phone.say("Keys", reply_to=phone.last)
