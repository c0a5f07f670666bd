"""A link that Telegram would refuse is refused when it is saved, and harms nothing if it was."""

import pytest
from django.core.management import CommandError, call_command

from bot.broadcasts.models import Broadcast
from pools.lifecycle import create_pool
from pools.models import Pool
from tests.config.accounts import logged_in
from tests.pools.admin.pages import page_of, submit
from tests.pools.api.caller import Caller, error_of
from tests.support.driver import buttons

CHANNEL = -1001000000007
BAD = "http://localhost:8000/join"


@pytest.mark.parametrize(
    ("url", "cause"),
    [(BAD, "no dot"), ("https://x.test:99999/", "port"), ("ftp://x.test/", "start with https")],
)
def test_a_link_to_join_is_refused_by_the_admin_the_command_and_the_api(db, url, cause):
    api, pool = Caller("shop"), create_pool("seats", "command", join_url="https://t.me/+a")
    page = submit(logged_in("ann", "Operator"), page_of(pool), join_url=url)
    assert cause in page.context["adminform"].form.errors["join_url"][0]
    with pytest.raises(CommandError, match=f"join_url: .*{cause}"):
        call_command("createpool", "other", "--capacity=1", f"--join-url={url}")
    for response in (api.change(join_url=url), api.post("pools/", {"slug": "b", "join_url": url})):
        assert cause in error_of(response, 400, "invalid")["fields"]["join_url"][0]
    assert list(Pool.objects.values_list("join_url", flat=True)) == ["https://t.me/+a"]


def test_a_link_in_a_broadcast_is_refused_when_it_is_saved(db):
    with pytest.raises(CommandError, match="no dot"):
        call_command("broadcast", "--key=a", f'--text=<a href="{BAD}">Join</a>')
    assert not Broadcast.objects.exists()


@pytest.fixture
def stored(db):
    pool = create_pool("seats", "command", capacity=1, required_chat=str(CHANNEL))
    Pool.objects.update(join_url=BAD)
    return pool


def test_a_stored_bad_link_stops_no_other_change(stored):
    assert submit(logged_in("ann", "Operator"), page_of(stored), title="New").status_code == 302
    assert Caller("shop").change(paused=True, join_url=BAD).status_code == 200
    assert Pool.objects.values_list("title", "paused", "join_url").get() == ("New", True, BAD)


@pytest.mark.parametrize(("username", "links"), [(None, []), ("club", ["https://t.me/club"])])
def test_a_stored_bad_link_does_not_cost_a_non_member_their_answer(dibs, stored, username, links):
    dibs.telegram.add_chat(CHANNEL, username=username)
    call_command("doctor", "--only=channels")
    (refusal,) = dibs.say(dibs.telegram.person(7), "/claim seats")
    assert [each["url"] for each in buttons(refusal).values() if isinstance(each, dict)] == links
    assert BAD not in refusal["text"]
