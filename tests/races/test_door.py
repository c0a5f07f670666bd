import json
from collections import Counter
from datetime import timedelta
from http.client import HTTPConnection

import pytest
from django.utils import timezone

from pools.audit import audit
from pools.door.checkins import Verdict, present_pass
from pools.door.passes import pass_of
from tests.pools.api.caller import at_once
from tests.pools.rig import ACTOR, cancel, claims_of, make_pool


def test_twenty_scans_of_one_pass_at_once_admit_it_once(deployment):
    deployment.run("createpool", "meetup", "--capacity", 5, check=True)
    key = deployment.run("createapikey", "gate", check=True).stdout.split()[-1]
    port = deployment.serve(workers=2).port

    def prepared(route, **body):
        connection = HTTPConnection("127.0.0.1", port, timeout=30)
        connection.connect()

        def send():
            headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
            connection.request("POST", f"/api/v1/pools/meetup/{route}/", json.dumps(body), headers)
            response = connection.getresponse()
            answer = response.status, json.load(response)
            connection.close()
            return answer

        return send

    for holder in ("ann", "bo", "cy"):
        _, claim = prepared("claims", holder=holder)()
        answers = at_once([prepared("checkins", **{"pass": claim["pass"]}) for _ in range(20)])
        assert Counter(status for status, _ in answers) == {201: 1, 409: 19}
    assert deployment.sql("SELECT count(*) FROM pools_event WHERE kind = 'checked_in'") == [(3,)]
    deployment.run("audit", check=True)


@pytest.mark.postgresql
def test_of_a_scan_and_a_cancel_at_once_one_wins(race):
    pool = make_pool(10)
    for number, claim in enumerate(claims_of(pool, *range(1, 11)), 1):
        text = pass_of(claim)
        arrival, result = race(
            lambda text=text: present_pass(pool, text, ACTOR), lambda n=number: cancel(pool, n)
        )
        assert (arrival.verdict is Verdict.ADMITTED) != result.changed
    assert audit() == []


@pytest.mark.postgresql
def test_of_several_scans_at_once_one_is_let_in_on_each_day(race, time_machine):
    start = timezone.now().replace(hour=12) + timedelta(days=1)
    times = {"starts_at": start, "ends_at": start + timedelta(days=3), "time_zone": "UTC"}
    pool = make_pool(3, daily_entry=True, **times)
    passes = [pass_of(claim) for claim in claims_of(pool, 1, 2, 3)]
    for day in range(3):
        time_machine.move_to(start + timedelta(days=day))
        for text in passes:
            arrivals = race(*[lambda text=text: present_pass(pool, text, ACTOR)] * 4)
            assert Counter(each.verdict for each in arrivals) == {"admitted": 1, "already_in": 3}
    assert (pool.events.filter(kind="checked_in").count(), audit()) == (9, [])
