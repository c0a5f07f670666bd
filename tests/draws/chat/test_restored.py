"""A giveaway that may have been drawn since its backup is resumed only with that risk accepted."""

import io

import pytest
from django.core.management import CommandError, call_command

from bot.operators import linking
from pools.admin.display import page_of
from pools.draws import restoring
from pools.draws.proofs import proof_of
from pools.lifecycle import change_pool
from tests.config.accounts import account, logged_in, read
from tests.draws.chat.conftest import advice
from tests.pools.admin.pages import operate, under
from tests.pools.api.caller import Caller

RISK = "would draw a second time"


@pytest.fixture
def restored(gift):
    gift.open().enter(2)
    restoring.hold(gift.pool, "afterrestore")
    return gift


def test_the_warning_names_the_risk_at_once(restored):
    said = advice()["draw_held:gift"]
    assert RISK in said and "call the giveaway off" in said and "Resume it." not in said


def test_after_the_seal_the_risk_is_of_giving_prizes_twice(gift):
    gift.open().enter(2).seal()
    restoring.hold(gift.pool, "afterrestore")
    said = advice()["draw_held:gift"]
    assert "would give them again" in said and RISK not in said


def test_the_admin_asks(restored):
    client, pool = logged_in("ann", "Operator"), restored.pool
    assert RISK in read(client, page_of(pool))
    assert RISK in str(operate(client, pool, "resume"))
    assert RISK in client.post(under(pool, "do/resume_restored/")).text
    assert restored.pool.paused
    operate(client, pool, "resume_restored", accept_risk="on")
    assert not restored.pool.paused and "draw_held:gift" not in advice()
    restored.draw()
    assert len(proof_of(restored.pool)["restored_at"]) == 1


def test_the_api_and_the_command_ask(restored):
    api = Caller("shop")
    for response in (api.change("gift", paused=False), api.post("pools/gift/draw/resume/")):
        assert response.status_code == 409 and RISK in response.text
    with pytest.raises(CommandError, match=RISK):
        call_command("drawnow", "gift", stdout=io.StringIO())
    assert api.post("pools/gift/draw/resume/", {"accept_risk": True}).status_code == 200
    assert not restored.pool.paused


def test_the_bot_sends_the_operator_to_the_admin(restored, dibs):
    boss = restored.person(started=True)
    dibs.say(boss, f"/start {linking.invite(account('boss', 'Operator'))}")
    (reply,) = dibs.say(boss, "/resume gift")
    assert "may have been drawn" in reply["text"] and restored.pool.paused


def test_each_restore_asks_once(restored):
    restoring.resume_anyway(restored.pool, "test")
    change_pool(restored.pool, "test", paused=True)
    assert not change_pool(restored.pool, "test", paused=False).paused
    restoring.hold(restored.pool, "afterrestore")
    assert RISK in restoring.risk_of_resuming(restored.pool)
