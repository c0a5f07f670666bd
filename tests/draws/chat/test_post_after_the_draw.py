"""A giveaway's post when things change after its result."""

import json
import re

from bot.models import Message
from bot.posts.captions import MAX_CAPTION, longest_caption, post_as_sent
from pools import claiming, operating
from pools.draws import sealing
from pools.lifecycle import call_off, change_pool
from pools.models import Holder
from pools.posts.designs import change_design
from pools.posts.models import PostDesign
from pools.stock import add_codes
from tests.bot.shop import warnings
from tests.draws.chat.conftest import CHANNEL
from tests.support.pictures import stored


def test_it_ends_with_no_winner_when_the_codes_run_out_and_goes_on_with_a_new_one(gift):
    winner, reserve = gift.open(codes=["K-1"]).enter(2).draw()
    operating.release(gift.claim(winner), "test")
    gift.wait(60)
    assert "The draw is over, with no winner" in gift.post["text"]
    add_codes(gift.pool, ["K-2"], "test")
    gift.wait(60)
    assert f"Winning tickets\n{gift.claim(reserve).ticket}\n" in gift.post["text"]


def test_erasure_reaches_a_name_that_is_no_longer_shown(gift):
    gift.open(show_winners=True).press(mia := gift.person("Mia"))
    gift.draw()
    assert "Mia" in gift.post["text"]
    change_pool(gift.pool, "test", show_winners=False)
    gift.wait(6)
    operating.erase(gift.claim(mia).holder, "test")
    assert "Mia" not in json.dumps(list(Message.objects.values_list("params")))


def test_a_refused_edit_of_the_seal_is_warned_of_and_made_again(gift):
    gift.open().enter(2)
    gift.telegram.set_bot_status(CHANNEL, "administrator", can_post=False, deliver=False)
    gift.seal()
    assert f"edit_refused:{CHANNEL}" in warnings()
    gift.telegram.set_bot_status(CHANNEL, "administrator", deliver=False)
    gift.telegram.calls.clear()
    gift.wait(15)
    assert gift.pool.draw.digest in gift.post["text"]
    assert f"edit_refused:{CHANNEL}" not in warnings()


def test_a_pause_shows_and_a_call_off_leaves_the_seal(gift):
    gift.open().enter(2).draw()
    change_pool(gift.pool, "test", paused=True)
    gift.wait(6)
    assert "The organiser has paused the draw." in gift.post["text"]
    call_off(gift.pool, "test")
    gift.wait(6)
    assert "Called off" in gift.post["text"] and gift.pool.draw.digest in gift.post["text"]


def test_the_winners_are_cut_and_never_the_text(gift):
    gift.open(capacity=20, show_winners=True)
    design = change_design(gift.pool, "test", photo_id=stored())
    text = "x" * (1 + MAX_CAPTION - longest_caption(gift.pool, PostDesign(text="x")))
    design = change_design(gift.pool, "test", text=text)
    holders = Holder.objects.bulk_create(Holder(key=f"u{n}", name="N" * 40) for n in range(20))
    claiming.claim_slots(gift.pool, [claiming.Claimant(holder) for holder in holders], "test")
    sealing.close_now(gift.pool, "test")
    gift.work()
    gift.wait(70)
    caption = post_as_sent(gift.pool, design, under_photo=True).text
    assert text in caption and gift.pool.draw.digest in caption and len(caption) <= MAX_CAPTION
    named, (more,) = caption.count(" – N"), re.findall(r"… and (\d+) more", caption)
    assert named >= 3 and named + int(more) == 20
