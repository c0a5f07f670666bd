import re

import pytest
from django.contrib.auth.models import User

from bot.broadcasts import running
from bot.channels.known import remember
from bot.models import Message
from pools.access.rules import limit
from pools.admin.display import page_of
from pools.lineups.changing import create_lineup
from tests.config.accounts import read
from tests.pools.admin.pages import submit, under
from tests.pools.rig import ACTOR, make_pool


@pytest.fixture
def pages(dibs):
    remember(-1001, "<b>News</b>", "news")
    remember(-1002, "Staff", "")
    pool = make_pool()
    lineup = create_lineup("all", ACTOR, [pool])
    return [page_of(pool), under(pool, "do/announce/"), under(lineup, "do/announce/")]


def offered(client, path):
    return set(
        re.findall(r'value="([^"]+)" data-username="\w*"><bdi>(\S+?)[ <]', read(client, path))
    )


def test_every_form_that_asks_for_a_chat_offers_the_known_ones(pages, ann):
    test = under(running.save_draft("news", "Hi", ACTOR), "do/send_test/")
    for path in [*pages, test, "/admin/pools/pool/add/"]:
        assert offered(ann, path) == {("-1001", "&lt;b&gt;News&lt;/b&gt;"), ("-1002", "Staff")}
    submit(ann, test, to="t.me/News")
    assert Message.objects.get().chat_id == -1001


def test_a_limited_login_is_offered_none_and_others_still_are(pages, ann, admin_client):
    limit(User.objects.get(username="ann"), ["all"])
    assert [offered(ann, path) for path in pages[:2]] == [set(), set()]
    assert all(offered(admin_client, path) for path in pages)
