import html
import re

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.admin.masking import MASK
from bot.models import Message
from bot.outbox import pacing
from bot.sandbox import Cut
from pools.admin.display import page_of
from tests.config.accounts import logged_in, read, told
from tests.pools.admin.pages import fields, operate
from tests.pools.rig import holder, make_pool


def timeline(client, number):
    return client.get(page_of(holder(number))).context["timeline"]


def test_the_timeline_tells_what_came_of_each_press(ann, dibs, telegram):
    make_pool(0, "gone")
    make_pool(1, "seats", title="Seats")
    mia = telegram.person(7, started=True)
    press = mia.press("claim:gone", deliver=False)
    answer = dibs.post(press)
    dibs.post(press)
    dibs.say(mia, "/claim seats")

    news, granted, command, pressed = timeline(ann, 7)
    assert (news.quote, "sent" in news.state) == (mia.messages[-1]["text"], True)
    assert (granted.title, "granted" in granted.state) == ("Seats", True)
    assert command.quote == "/claim seats"
    assert pressed.notes == [
        "gone: sold out",
        f"answered “{answer['text']}”",
        "delivered 2 times, counted once",
    ]


def test_the_page_says_why_nothing_reaches_them(ann, dibs, telegram):
    mia, page = telegram.person(7), page_of(holder(7))
    assert "have never started the bot" in read(ann, page)
    dibs.say(mia, "/stop")
    assert "get no broadcasts" in read(ann, page)
    pacing.pause_sending("admin:bea")
    dibs.say(mia, "/help")
    assert "All sending is paused, by admin:bea." in read(ann, page)
    dibs.post(_later(mia.block(deliver=False)))
    assert "have blocked the bot" in read(ann, page)


def _later(block):
    """Within one second, a message outranks a block."""
    block["my_chat_member"]["date"] += 1
    return block


def test_a_viewer_sees_no_code_that_was_sent_or_typed(ann, dibs, telegram):
    make_pool(codes=["AB_CD*<9>"], win_message="🎉🎉 {code} and {code}!")
    mia = telegram.person(7)
    dibs.say(mia, "/claim drop")
    dibs.say(mia, "AB_CD*<9> does not work")
    page = page_of(holder(7))
    assert "AB_CD*&lt;9&gt; does not work" in read(ann, page)
    masked = read(logged_in("vic", "Viewer"), page)
    assert "AB_CD" not in masked
    assert "🎉🎉" not in masked and MASK in masked
    # In any other message only the codes are masked.
    Message.objects.update(drawn_for="")
    assert f"🎉🎉 {MASK} and {MASK}!" in read(logged_in("val", "Viewer"), page)


def test_a_second_click_on_resend_sends_nothing_more(ann, dibs, telegram):
    make_pool()
    telegram.fail("sendMessage", Cut(accepted=False), times=2)
    dibs.say(telegram.person(7), "/claim drop")
    page = page_of(holder(7))
    link = html.unescape(re.search(r'href="([^"]+)">Resend<', read(ann, page))[1])
    assert "will get it twice" in read(ann, link)
    form, in_another_tab = fields(ann, link), fields(ann, link)
    assert ann.post(link, form).url == page
    dibs.drain()
    assert Message.objects.get().state == "unknown"
    assert "sent twice" in told(ann.post(link, form))
    assert "tried again since you saw it" in told(ann.post(link, in_another_tab))
    dibs.drain()
    assert len(telegram.calls_to("sendMessage")) == 2


def test_erasure_leaves_no_name_or_text_on_the_page_or_in_the_history(ann, dibs, telegram):
    make_pool(win_message="Well done, {name}")
    dibs.say(telegram.person(7, "Miakeller", "miakeller"), "/claim drop")
    page = page_of(holder(7))
    assert "Well done, Miakeller" in read(ann, page)
    operate(ann, holder(7), "erase")
    assert "iakeller" not in read(ann, page) + str(list(LogEntry.objects.values()))
    assert holder(7).claims.get().state == "granted"


def test_a_longer_timeline_takes_no_more_queries(ann, dibs, telegram):
    def queries_after_claiming(slug):
        make_pool(1, slug)
        dibs.say(telegram.person(7), f"/claim {slug}")
        ContentType.objects.clear_cache()
        with CaptureQueriesContext(connection) as made:
            timeline(ann, 7)
        return len(made)

    assert queries_after_claiming("a") == queries_after_claiming("b")
