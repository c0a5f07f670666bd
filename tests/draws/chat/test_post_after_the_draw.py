"""A giveaway's post when things change after its result."""

import json

from bot.models import Message
from pools import operating
from pools.lifecycle import change_pool
from pools.stock import add_codes
from tests.bot.shop import warnings
from tests.draws.chat.conftest import CHANNEL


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
