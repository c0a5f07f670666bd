import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from config.rehearsal.processes import LOOPBACK, refusing_port
from pools.draws import algorithm, beacon, quicknet

KEY = quicknet.PUBLIC_KEY
# Published by drand.
ROUNDS = {
    42: "95a9f9f5b231b7714de1553105d8ffdf3dcda24cfdb1e689319bccf79a9c8ce4"
    "30a91b811fbfaf763900bc998b5d686a",
    123: "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482"
    "e26cd02df835d3546d23c4b13e0dfc92",
    1000: "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125"
    "e342b73a8dd2bacbe47e4b6b63ed5e39",
}
IDENTITY = "c0" + "00" * 47
GOOD = json.dumps({"round": 42, "signature": ROUNDS[42]}).encode()


def test_real_rounds_verify():
    assert all(quicknet.is_signed(*each, KEY) for each in ROUNDS.items())
    randomness = "fe290beca10872ef2fb164d2aa4442de4566183ec51c56ff3cd603d930e54fdd"
    assert algorithm.randomness_of(ROUNDS[1000]) == randomness


def test_nothing_else_does(telegram):
    forged, negated = telegram.beacon.signature(42), "b" + ROUNDS[42][1:]
    for signature in (ROUNDS[123], forged, negated, IDENTITY, ROUNDS[42] + "00", "", "zz"):
        assert not quicknet.is_signed(42, signature, KEY)
    assert not quicknet.is_signed(42, IDENTITY, IDENTITY + "00" * 48)


@pytest.fixture
def relays(settings):
    """Each relay is named for what it does. The server also plays a proxy that refuses."""
    done, tunnels = threading.Event(), []
    bodies = {"good": GOOD, "html": b"<html>", "list": b"[]", "long": GOOD + b" " * 5000}

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            _, name, route = self.path.split("/", 2)
            if name == "silent":
                done.wait()
                return
            self.send_response(200 if route == f"{quicknet.CHAIN_HASH}/public/42" else 404)
            self.end_headers()
            self.wfile.write(bodies[name])

        def do_CONNECT(self):
            tunnels.append(self.path)
            self.send_error(403)

    def use(*names, proxied=False):
        settings.BEACON_RELAYS = {f"{url}/{name}": url if proxied else "" for name in names}
        return tunnels

    with ThreadingHTTPServer((LOOPBACK, 0), Relay) as server:
        url = f"http://{LOOPBACK}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield use
        done.set()
        server.shutdown()


def test_one_honest_relay_is_enough(relays, settings):
    relays("silent", "html", "good")
    settings.BEACON_RELAYS[f"http://{LOOPBACK}:{refusing_port()}"] = ""
    assert beacon.fetch(42, KEY) == ROUNDS[42]


@pytest.mark.parametrize("name", ["html", "list", "long"])
def test_an_answer_must_be_a_short_round(relays, name):
    relays(name)
    with pytest.raises(beacon.Unavailable, match="not a round"):
        beacon.fetch(42, KEY)


def test_a_silent_relay_is_given_up(relays, monkeypatch):
    monkeypatch.setattr(beacon, "TIMEOUT_SECONDS", 0.1)
    relays("silent")
    with pytest.raises(beacon.Unavailable, match="did not answer in time"):
        beacon.fetch(42, KEY)


def test_a_relay_with_a_proxy_is_asked_through_it(relays):
    tunnels = relays("good", proxied=True)
    with pytest.raises(beacon.Unavailable, match="ProxyError"):
        beacon.fetch(42, KEY)
    assert len(tunnels) == 1
