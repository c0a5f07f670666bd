"""The reply that announces a giveaway's result, and a lineup's one post."""

import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from bot.models import Message
from bot.posts.models import Post
from pools.admin.display import page_of
from pools.draws import restoring
from pools.lifecycle import call_off, change_pool, create_pool
from pools.lineups.changing import create_lineup
from tests.bot.outbox.conftest import clock as clock
from tests.config.accounts import logged_in, read
from tests.draws.chat.conftest import CHANNEL
from tests.draws.chat.conftest import gift as gift
from tests.pools.admin.pages import submit, under
from tests.support.driver import buttons

NEWS = -1001


def test_the_result_is_one_reply_that_names_nobody(gift):
    winner, reserve = gift.open(show_winners=True).enter(2).draw()
    gift.wait(6)
    post, result = gift.telegram.messages(CHANNEL)
    assert result["reply_to_message"]["message_id"] == post["message_id"]
    assert f"Winning tickets\n{gift.claim(winner).ticket}\n" in result["text"]
    gift.dibs.say(winner, "/cancel gift")
    gift.wait(6)
    gift.wait(6)
    assert gift.claim(reserve).state == "granted"
    assert len(gift.telegram.messages(CHANNEL)) == 2


def test_a_result_that_a_lost_database_may_have_announced_is_not_announced(gift):
    gift.open().enter(1).seal()
    gift.clock.shift(1)
    restoring.hold(gift.pool, "test")
    restoring.resume_anyway(gift.pool, "test")
    gift.wait(70)
    assert gift.pool.draw.drawn_at
    assert not Message.objects.filter(key__startswith="result:").exists()


@pytest.mark.both
def test_a_lineups_post_follows_each_option_and_the_shared_capacity(dibs, clock):
    def shown():
        for _ in range(2):
            clock.shift(6)
            dibs.drain()
        return dibs.telegram.messages(NEWS)

    dibs.telegram.add_chat(NEWS, username="news")
    pc, mac = (create_pool(s, "test", title=s.upper(), capacity=3) for s in ("pc", "mac"))
    create_lineup("keys", "test", [pc, mac], capacity=3)
    for slug in ("keys", "keys", "mac"):
        call_command("announce", slug, "--chat=@news", stdout=io.StringIO())
    post, _ = shown()
    assert list(buttons(post)) == ["PC", "MAC"] and post["text"].endswith("?start=keys")
    clock.shift(600)
    dibs.press(dibs.telegram.person(7), buttons(post)["PC"], post)
    post, own = shown()
    assert "PC\n2 of 3 left\n\nMAC\n2 of 3 left" in post["text"] and "2 of 3 left" in own["text"]
    assert "keys" in read(logged_in("olga", "Operator"), page_of(Post.objects.earliest("pk")))

    call_off(mac, "test")
    change_pool(pc, "test", closes_at=timezone.now() + timedelta(hours=1))
    assert list(buttons(shown()[0])) == ["PC"]
    clock.shift(7200)
    assert "Nothing is on offer" in shown()[0]["text"]


def test_a_lineup_is_announced_from_its_page(dibs):
    dibs.telegram.add_chat(NEWS, title="News", username="news")
    talk = create_pool(
        "talk", "test", capacity=3, needs_approval=True, price="25.00 EUR", pay_at_door=True
    )
    lineup, olga = create_lineup("fair", "test", [talk]), logged_in("olga", "Operator")
    question = read(olga, page := under(lineup, "do/announce/"))
    assert "Apply: talk" in question and "25" in question
    submit(olga, page, chat="@news")
    assert "News (@news)" in read(olga, page_of(lineup))
