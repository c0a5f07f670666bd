import pytest

from bot.claims.texts import refusals
from bot.words import rewording
from pools.lifecycle import create_pool
from tests.support.load import channel_press, deliver
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


def test_words_saved_in_one_process_reach_a_running_server(deployment):
    create_pool("gig", "test", capacity=0)
    server, numbers = deployment.serve(), iter(range(1, 10**6))

    def answer():
        press = channel_press(next(numbers), 1, "gig")
        return deliver(server.port, deployment.webhook_secret, [press], 1).bodies[0].decode()

    assert "Sold out" in answer()
    rewording.reword(refusals.SOLD_OUT, "en", None, {"other": "All gone"}, "test")
    wait_until(lambda: "All gone" in answer())
    rewording.reset(refusals.SOLD_OUT, "en", None)
    wait_until(lambda: "Sold out" in answer())
