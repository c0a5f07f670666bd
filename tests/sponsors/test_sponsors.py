import io

import pytest
from django.core.cache import cache
from django.core.management import CommandError, call_command

from bot.channels.supergroups import follow_migration
from bot.posts.publishing import announce
from bot.sponsors.models import SponsorLink, Turnaway, Visit
from pools import operating
from pools.lifecycle import create_pool
from pools.models import Holder
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import under

NEWS, SHOP = -1001, -1002


def sponsors(*flags):
    call_command("sponsors", "keys", *flags, stdout=(out := io.StringIO()))
    return out.getvalue().splitlines()


@pytest.fixture
def pool(dibs):
    """Zelda joins both chats when she is asked, Bob only one, and Cy was in both already."""
    dibs.telegram.add_chat(NEWS, title="News", username="news")
    dibs.telegram.add_chat(SHOP, title="<i>Shop", username="shop")
    pool = create_pool("keys", "test", capacity=2, required_chat="@news", more_chats=["@shop"])
    for chat in (NEWS, SHOP):
        announce(pool, chat, "test")
    dibs.drain()
    post = {chat: dibs.telegram.messages(chat)[-1] for chat in (NEWS, SHOP)}
    zelda, bob, cy, late = (
        dibs.telegram.person(n, name) for n, name in enumerate(("Zelda", "Bob", "Cy", "Di"), 7)
    )
    for person in (zelda, bob, zelda):
        dibs.press(person, "claim:keys", post[NEWS])
    for person, chats in ((zelda, post), (bob, [NEWS]), (cy, post)):
        for chat in chats:
            person.join(chat, deliver=False)
    dibs.press(bob, "claim:keys", post[NEWS])
    dibs.say(zelda, "/start keys")
    for person in (cy, late):
        dibs.press(person, "claim:keys", post[SHOP])
    return pool


def test_each_chat_counts_whom_it_brought_and_who_joined_it(dibs, pool):
    assert sponsors() == [
        "Taking part: 2.",
        "News (@news): 1 came by its post, 2 were asked to join, 2 joined.",
        "<i>Shop (@shop): 1 came by its post, 2 were asked to join, 1 joined.",
    ]
    assert Visit.objects.count() == 3
    operating.erase(Holder.objects.get(name="Zelda"), "test")
    dibs.drain()
    assert (Visit.objects.count(), Turnaway.objects.count()) == (2, 2)
    follow_migration(SHOP, -1003)
    assert "1 came by its post, 1 were asked to join" in sponsors()[2]
    with pytest.raises(CommandError, match="neither requires @other"):
        sponsors("--link=@other")


@pytest.mark.both
def test_a_sponsors_page_names_nobody_and_ends_with_its_link(pool, client):
    olga, page = logged_in("olga", "Operator"), under(pool, "sponsors/")
    olga.post(page, {"chat": SHOP})
    address = f"/sponsors/{SponsorLink.objects.get().token}/"
    assert address in read(olga, page) and address in sponsors()[2]
    viewer = logged_in("vera", "Viewer")
    assert address not in read(viewer, page)
    assert viewer.post(page, {"chat": SHOP, "revoke": ""}).status_code == 403

    html = client.get(address).text
    assert "Totals for &lt;i&gt;Shop" in html and "noindex" in html and "width: 75%" in html
    assert "<dt>Joined it after being asked</dt><dd>1</dd>" in html
    assert not any(name in html for name in ("Zelda", "Bob", "News"))
    olga.post(page, {"chat": SHOP, "revoke": ""})
    cache.clear()
    assert client.get(address).status_code == 404
