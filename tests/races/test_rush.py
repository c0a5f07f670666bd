"""Real server processes, over HTTP."""

from bot.sandbox import Sandbox
from tests.support.load import command, deliver
from tests.support.waiting import wait_until


def test_two_thousand_people_with_every_update_repeated_get_a_hundred_slots(deployment):
    deployment.run("createpool", "keys", "--capacity", 100, check=True)
    server = deployment.serve(workers=2)
    updates = []
    for person in range(1, 2001):
        update = command(person, person, "/start keys")
        updates += [update] * 3
        if person % 10 == 0:
            updates += [{**update, "update_id": 10_000 + person}] * 3
    load = deliver(server.port, deployment.webhook_secret, updates, connections=60)

    assert set(load.statuses) == {200}
    assert deployment.sql("SELECT count(*), count(DISTINCT holder_id) FROM pools_claim") == [
        (100, 100)
    ]
    assert deployment.sql(
        "SELECT count(*), min(redeliveries), max(redeliveries) FROM bot_seenupdate"
    ) == [(2200, 2, 2)]
    assert deployment.sql("SELECT count(*), count(DISTINCT chat_id) FROM bot_message") == [
        (2000, 2000)
    ]
    deployment.run("audit", check=True)


def test_one_update_five_times_at_once_and_again_after_a_restart(deployment):
    """Field case 1."""
    deployment.run("createpool", "keys", "--capacity", 5, check=True)
    with Sandbox() as telegram:
        deployment.env["TELEGRAM_API_URL"] = telegram.url
        person = telegram.person(7)
        update = {**person.say("/start keys", deliver=False), "update_id": 7001}
        deployment.start("work")
        statuses = []
        for copies in (5, 1):
            server = deployment.serve(workers=2)
            load = deliver(server.port, deployment.webhook_secret, [update] * copies, copies)
            statuses += load.statuses
            server.kill()
        wait_until(lambda: deployment.sql("SELECT state FROM bot_message") == [("sent",)])
        assert statuses == [200] * 6
        assert deployment.sql("SELECT count(*) FROM pools_claim") == [(1,)]
        assert len(person.messages) == 1
