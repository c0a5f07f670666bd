import httpx
import pytest

from bot.sandbox import Cut, Error, Sandbox, Stall
from tests.bot.sandbox.rig import Client
from tests.support.waiting import wait_until


def statuses(api, count):
    return [api.post("getMe").status_code for _ in range(count)]


def test_scripted_faults_skip_strike_and_end(sandbox, api):
    sandbox.fail("getMe", Error(500), times=2, after=1)
    sandbox.fail("getMe", Error(502), after=1)
    assert statuses(api, 5) == [200, 500, 500, 502, 200]
    assert sandbox.fault_counts == {"error": 3}
    with pytest.raises(ValueError, match="sendMesage"):
        sandbox.fail("sendMesage", Cut())


def test_random_faults_follow_the_seed():
    def run(seed):
        with Sandbox(seed=seed) as sandbox:
            api = Client(sandbox)
            sandbox.fail_randomly("getMe", Error(500), 0.5)
            seen = statuses(api, 20)
            sandbox.clear_faults()
            assert set(statuses(api, 5)) == {200}
            return seen

    assert run(1) == run(1) != run(2)


@pytest.mark.parametrize("accepted", [True, False])
def test_a_proxy_error_page(sandbox, api, accepted):
    person = sandbox.person(7, started=True)
    sandbox.fail("sendMessage", Error(502, html=True, accepted=accepted))
    response = api.post("sendMessage", chat_id=7, text="Hi")
    assert (response.status_code, response.text[:6]) == (502, "<html>")
    [call] = sandbox.calls
    assert (call.status, call.accepted, len(person.messages)) == (502, accepted, accepted)


@pytest.mark.parametrize("accepted", [True, False])
def test_a_cut(sandbox, api, accepted):
    person = sandbox.person(7, started=True)
    sandbox.fail("sendMessage", Cut(accepted))
    with pytest.raises(httpx.ReadError):
        api.post("sendMessage", chat_id=7, text="Hi")
    [call] = sandbox.calls
    assert (call.status, call.accepted, len(person.messages)) == (0, accepted, accepted)


@pytest.mark.parametrize("accepted", [True, False])
def test_a_stall(sandbox, api, accepted):
    person = sandbox.person(7, started=True)
    sandbox.fail("sendMessage", Stall(0.4, accepted), times=2)
    with pytest.raises(httpx.ReadTimeout):
        api.http.post("sendMessage", json={"chat_id": 7, "text": "gave up"}, timeout=0.05)
    wait_until(lambda: sandbox.calls)
    api("sendMessage", chat_id=7, text="waited")
    assert [m["text"] for m in person.messages] == ["gave up"] * accepted + ["waited"]


def test_connections_are_refused_and_accepted_again(sandbox, api):
    api("getMe")
    sandbox.refuse_connections()
    with pytest.raises(httpx.ConnectError):
        api("getMe")
    sandbox.accept_connections()
    assert api("getMe")["id"] == sandbox.bot_id


def sends(sandbox, chat_ids, **extra):
    api = Client(sandbox)
    return [api.post("sendMessage", chat_id=id, text="Hi", **extra) for id in chat_ids]


def test_the_overall_flood_limit_spares_paid_broadcasts():
    with Sandbox(flood_limits=True, rate=0.01) as sandbox:
        people = [sandbox.person(id, started=True).id for id in range(1, 5)]
        *passed, refused = sends(sandbox, people)
        assert [response.status_code for response in passed] == [200] * 3
        wait = refused.json()["parameters"]["retry_after"]
        assert 90 < wait == int(refused.headers["Retry-After"]) <= 100
        assert all(r.is_success for r in sends(sandbox, people, allow_paid_broadcast=True))


def test_flood_limits_of_a_chat():
    with Sandbox(flood_limits=True, rate=1000) as sandbox:
        sandbox.add_chat(-100)
        sandbox.person(7, started=True)
        assert [r.status_code for r in sends(sandbox, [-100] * 21)] == [200] * 20 + [429]
        sends(sandbox, [7] * 12)
        calls = sandbox.calls[-12:]
        assert 3 <= len(sandbox.messages(7)) <= 3.5 + calls[-1].at - calls[0].at
