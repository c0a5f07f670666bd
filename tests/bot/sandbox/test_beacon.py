import json
from hashlib import sha256
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from bot.sandbox import Sandbox
from pools.draws import quicknet


def ask(sandbox, route, chain=quicknet.CHAIN_HASH):
    base = urlsplit(sandbox.beacon_url)
    connection = HTTPConnection(base.netloc)
    connection.request("GET", f"{base.path}/{chain}/{route}")
    response = connection.getresponse()
    body = response.read()
    connection.close()
    return json.loads(body) if response.status == 200 else response.status


def test_a_round_verifies_under_the_beacons_key_and_not_under_quicknets(sandbox):
    answer = ask(sandbox, "public/1000")
    assert answer["round"] == 1000
    assert answer["randomness"] == sha256(bytes.fromhex(answer["signature"])).hexdigest()
    assert quicknet.is_signed(1000, answer["signature"], ask(sandbox, "info")["public_key"])
    assert not quicknet.is_signed(1000, answer["signature"], quicknet.PUBLIC_KEY)


def test_a_round_does_not_exist_before_its_time(sandbox, monkeypatch):
    due = quicknet.time_of(5000).timestamp()
    monkeypatch.setattr("bot.sandbox.beacon.time.time", lambda: due - 0.01)
    assert (ask(sandbox, "public/5000"), ask(sandbox, "public/latest")["round"]) == (404, 4999)
    sandbox.beacon.ahead = 0.02
    assert ask(sandbox, "public/5000") == ask(sandbox, "public/latest")
    assert sandbox.beacon.requests == [(5000, 404), (4999, 200), (5000, 200), (5000, 200)]


@pytest.mark.parametrize("route", ["public/-1", "public/x", "public/" + "9" * 19, "public"])
def test_what_is_no_round_is_not_found(sandbox, route):
    assert ask(sandbox, route) == ask(sandbox, "public/1", chain="0" * 64) == 404


def test_faults_last_until_they_are_cleared(sandbox):
    honest, before = ask(sandbox, "public/42"), ask(sandbox, "public/41")
    sandbox.beacon.fault = "down"
    assert ask(sandbox, "public/42") == ask(sandbox, "info") == 503
    sandbox.beacon.fault = "wrong_round"
    assert ask(sandbox, "public/42") == before
    sandbox.beacon.fault = "lying"
    forged = ask(sandbox, "public/42")
    assert forged["round"] == 42
    assert not quicknet.is_signed(42, forged["signature"], sandbox.beacon.key)
    sandbox.clear_faults()
    assert ask(sandbox, "public/42") == honest


def test_the_key_outlasts_a_restart():
    assert Sandbox().beacon.key == Sandbox().beacon.key != Sandbox(seed=1).beacon.key
