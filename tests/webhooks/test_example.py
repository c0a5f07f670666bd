"""The manual's backend for trials, run as it is printed."""

import json
import re
import shlex
import sqlite3
from contextlib import closing

import pytest
from standardwebhooks import WebhookVerificationError

from tests.webhooks.rig import deliver
from tests.webhooks.test_feed import MANUAL
from tests.webhooks.test_operating import run


def block(language):
    found = re.search(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.S)[1]
    return re.sub(r"^   ", "", found, flags=re.M)


def test_a_win_starts_a_trial_and_a_cancel_ends_it_in_any_order(dibs, telegram, listen, api):
    receiver, backend = listen(register=False), {}
    exec(block("python"), backend)
    script = (
        block("sh").replace("\\\n", "").replace("https://app.example.com/hooks/dibs", receiver.url)
    )
    *_, secret = [run(*shlex.split(line)).strip() for line in re.findall(r"dibs ([^)\n]+)", script)]
    link = api.post("pools/trial/links/", {"ref": "user-4711", "source": "pricing"}).json()
    person = telegram.person(1234567)
    dibs.say(person, f"/start {link['start']}")
    deliver()
    dibs.say(person, "/cancel trial")
    deliver()
    won, cancelled = receiver.calls

    printed = json.loads(block("json"))["data"]
    varying = dict.fromkeys(("id", "uid", "at", "claim"))
    assert won.data | varying == printed | varying
    for calls, active in (([won, won], 1), ([won, cancelled, won], 0), ([cancelled, won], 0)):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(backend["SCHEMA"])
            for call in calls:
                backend["receive"](database, secret, call.body, call.headers)
            trials = database.execute("SELECT user, active FROM trials").fetchall()
            assert trials == [("user-4711", active)]
    with pytest.raises(WebhookVerificationError):
        backend["receive"](None, secret, won.body.replace(b"4711", b"4712"), won.headers)
