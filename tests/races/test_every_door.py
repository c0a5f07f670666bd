"""One slot, and fifty people at once through the bot, the admin and the API, over real HTTP."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from pools.errors import Refusal
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql

PEOPLE = range(1, 51)
WAITING_FOR_A_LOCK = (
    "SELECT count(*) FROM pg_stat_activity "
    "WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


class Doors:
    """Each door asks for the slot for one Telegram user, and returns what came of it."""

    def __init__(self, deployment, http):
        self.deployment, self.http = deployment, http
        key = deployment.run("createapikey", "shop", check=True).stdout.splitlines()[-1]
        self.authorization = {"Authorization": f"Bearer {key}"}
        deployment.env["DJANGO_SUPERUSER_PASSWORD"] = "password"
        deployment.run("createsuperuser", "--noinput", "--username=op", "--email=", check=True)
        http.get("/admin/login/")
        assert self.submit("/admin/login/", username="op", password="password").is_redirect

    def submit(self, url, **fields):
        token = self.http.cookies["csrftoken"]
        return self.http.post(url, data={"csrfmiddlewaretoken": token, **fields})

    def call(self, route, **body):
        return self.http.post(f"/api/v1/{route}", json=body, headers=self.authorization)

    def say(self, update_id, person, text):
        message = {
            "message_id": update_id,
            "date": 1_800_000_000,
            "from": {"id": person, "is_bot": False, "first_name": "Ann"},
            "chat": {"id": person, "type": "private"},
            "text": text,
            "entities": [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}],
        }
        self.http.post(
            "/telegram/webhook/",
            json={"update_id": update_id, "message": message},
            headers={"X-Telegram-Bot-Api-Secret-Token": self.deployment.webhook_secret},
        ).raise_for_status()

    def one(self, query, *params):
        ((value,),) = self.deployment.sql(query, params)
        return value

    def bot(self, person):
        self.say(1000 + person, person, "/claim last")
        outcome = self.one("SELECT outcome FROM bot_seenupdate WHERE update_id = %s", 1000 + person)
        return outcome.removeprefix("last: ")

    def admin(self, person):
        holder = self.one("SELECT id FROM pools_holder WHERE key = %s", f"tg:{person}")
        pool = self.one("SELECT id FROM pools_pool")
        page = self.submit(f"/admin/pools/holder/{holder}/do/grant/", pool=pool)
        if page.is_redirect:
            return "granted"
        return "sold_out" if Refusal.SOLD_OUT.label in page.text else page.text

    def api(self, person):
        answer = self.call("pools/last/claims/", holder=f"tg:{person}")
        return answer.json()["state"] if answer.is_success else answer.json()["error"]["code"]


def test_one_slot_goes_to_one_of_fifty_whichever_door_they_come_by(deployment):
    server = deployment.serve(workers=2)
    with httpx.Client(base_url=server.url, timeout=60) as http:
        doors = Doors(deployment, http)
        doors.call("pools/", slug="last", capacity=1).raise_for_status()
        for person in PEOPLE:
            doors.say(person, person, "/start")
        ways = [doors.bot, doors.admin, doors.api]

        with ThreadPoolExecutor(len(PEOPLE)) as threads:
            # While the pool is locked, all who reach it have seen its slot free. The first three
            # go ahead, so that each door is among them however few connections the server has.
            with psycopg.connect(deployment.database_url) as gate:
                gate.execute("SELECT 1 FROM pools_pool FOR NO KEY UPDATE")
                asked = [threads.submit(ways[person % 3], person) for person in PEOPLE[:3]]
                wait_until(lambda: doors.one(WAITING_FOR_A_LOCK) >= 3)
                asked += [threads.submit(ways[person % 3], person) for person in PEOPLE[3:]]
                wait_until(lambda: doors.one(WAITING_FOR_A_LOCK) >= 6)
            outcomes = [each.result() for each in asked]

    assert Counter(outcomes) == {"granted": 1, "sold_out": 49}
    winner = PEOPLE[outcomes.index("granted")]
    claims = "SELECT key, state FROM pools_claim JOIN pools_holder h ON h.id = holder_id"
    assert deployment.sql(claims) == [(f"tg:{winner}", "granted")]
    assert deployment.sql("SELECT capacity, remaining FROM pools_pool") == [(1, 0)]
    deployment.run("audit", check=True)
