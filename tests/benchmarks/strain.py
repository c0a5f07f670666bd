"""What one pool feels of trouble elsewhere, and what a gate does when Telegram is slow."""

import threading
import time
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException

import psycopg

from bot.sandbox import Error, Sandbox, Stall
from bot.sandbox.queries import PRESS_DEADLINE
from tests.benchmarks.bulk import gather
from tests.benchmarks.intake import alternate, crowd, drop
from tests.benchmarks.rig import expect
from tests.benchmarks.sending import production, waits_of_winners
from tests.support.load import CHANNEL, channel_press, command, deliver
from tests.support.waiting import wait_until

FAR = 10**7
POSTS = """
from bot.posts.publishing import announce
from pools.lifecycle import find_pool
for chat in range(1, 201):
    announce(find_pool("flood"), -1001000000000 - chat, "benchmark")
"""
LOG_IN = """
from django.contrib.auth.models import User
from django.test import Client
(client := Client()).force_login(User.objects.create_superuser("ann"))
print(client.session.session_key)
"""


def _claims_and_cancels(dibs, telegram, post):
    verbs = enumerate(["claim", "cancel"] * 100, 1)
    post(
        command(FAR + 100 * turn + person, person, f"/{verb} flood", turn)
        for turn, verb in verbs
        for person in range(1, 41)
    )


def _a_call_off(dibs, telegram, post):
    post(crowd(5000, "flood"))
    dibs.sql("UPDATE bot_message SET state = 'sent', settled_at = now() WHERE state = 'queued'")
    dibs.run("calloff", "flood", check=True)


def _edits_of_posts(dibs, telegram, post):
    for chat in range(1, 201):
        telegram.add_chat(-1001000000000 - chat, title=f"Channel {chat}")
    dibs.run("shell", "-c", POSTS, check=True)
    wait_until(lambda: len(telegram.calls_to("sendMessage")) >= 200)
    post([channel_press(FAR, FAR, "flood")])
    edits = "SELECT count(*) FROM bot_message WHERE kind = 'edit' AND state = 'queued'"
    wait_until(lambda: dibs.sql(edits)[0][0] >= 50)


def behind_floods(rig, rounds):
    print("From a winner's update until their message leaves, at 30 a second")
    floods = {
        "40 people claim and cancel 100 times": _claims_and_cancels,
        "a call-off of 5,000 holders": _a_call_off,
        "200 posts whose counts change": _edits_of_posts,
    }
    for name, flood in floods.items():
        with production(rig, 30, 1, 5000) as (dibs, telegram):
            dibs.run("createpool", "keys", "--capacity=100", check=True)
            dibs.run("createpool", "flood", "--capacity=5000", check=True)
            server = dibs.serve(2)
            flood(
                dibs, telegram, partial(deliver, server.port, dibs.webhook_secret, connections=40)
            )
            ((waiting,),) = dibs.sql("SELECT count(*) FROM bot_message WHERE state = 'queued'")
            waits = waits_of_winners(dibs, telegram, server, 10**6)
            print(f"  {name} ({waiting:,} queued): {waits}")


def a_slow_gate(rig, rounds, people=3000):
    print(f"{people:,} members press once each, for as many slots")
    faults = {
        "one 429": (Error(429, retry_after=5), 1, people // 3),
        "checks that take 2 s": (Stall(2), 10 * people, 0),
    }
    for name, fault in faults.items():
        with Sandbox() as telegram, rig.deployment(TELEGRAM_API_URL=telegram.url) as dibs:
            telegram.add_chat(CHANNEL, title="Drops")
            for user_id in range(1, people + 1):
                telegram.person(user_id).join(CHANNEL, deliver=False)
            gate = f"--require-chat={CHANNEL}"
            dibs.run("createpool", "keys", f"--capacity={people}", gate, check=True)
            server, _ = dibs.serve(2), dibs.start("work")
            wait_until(lambda: dibs.sql("SELECT 1 FROM bot_chore WHERE name = 'prune'"))
            telegram.fail("getChatMember", *fault)
            started = time.monotonic()
            presses = crowd(people, "keys", presses=True)
            seen = len(deliver(server.port, dibs.webhook_secret, presses, 100).answers_seen)
            wait_until(lambda: not dibs.sql("SELECT 1 FROM bot_keptclaim LIMIT 1"), 600)
            ((served,),) = dibs.sql("SELECT count(*) FROM pools_claim WHERE state = 'granted'")
            ((kept,),) = dibs.sql(
                "SELECT count(*) FROM bot_seenupdate WHERE outcome = 'keys: kept'"
            )
            seconds = time.monotonic() - started
            dibs.run("audit", check=True)
        print(f"  {name}: {served:,} served in {seconds:.0f} s, of whom {kept:,} were kept first")
        print(f"    {seen:,} presses answered within {PRESS_DEADLINE:g} s")


def a_locked_pool(rig, rounds):
    with rig.deployment() as dibs:
        for slug in ("locked", "keys"):
            dibs.run("createpool", slug, "--capacity=1000", check=True)
        post = partial(deliver, dibs.serve().port, dibs.webhook_secret)
        post(crowd(50, "keys", first=2 * FAR), 5)
        with psycopg.connect(dibs.database_url) as locker:
            locker.execute("SELECT 1 FROM pools_pool WHERE slug = 'locked' FOR NO KEY UPDATE")
            waiting = threading.Thread(target=post, args=[crowd(20, "locked", first=FAR), 20])
            waiting.start()
            load = post(crowd(100, "keys"), 2, round_trip=0.1)
        waiting.join()
        expect("Claims", dibs.sql("SELECT count(*) FROM pools_claim"), [(170,)])
    print(f"Claims in another pool, while one pool's row is locked for {load.seconds:.0f} s")
    print(f"  slowest {max(load.latencies) * 1000:.0f} ms")


def _other_work(dibs, server):
    """An import of 500,000 codes, a call-off of 50,000 holders and eight exports, over and over."""
    session = dibs.run("shell", "-c", LOG_IN, check=True).stdout.split()[-1]
    ((pool,),) = dibs.sql("SELECT id FROM pools_pool WHERE slug = 'gone'")
    (dibs.folder / "codes.txt").write_text("".join(f"K7-{n * 7919:012X}\n" for n in range(500_000)))
    dibs.run("createpool", "codes", "--capacity=0", check=True)
    commands = [dibs.start("importcodes", "codes", "codes.txt")]
    wait_until(lambda: dibs.sql("SELECT 1 FROM pools_code LIMIT 1"), 120)
    commands.append(dibs.start("calloff", "gone"))
    wait_until(lambda: dibs.sql("SELECT 1 FROM pools_pool WHERE called_off_at IS NOT NULL"))

    def export():
        try:
            while server.running:
                reader = HTTPConnection("127.0.0.1", server.port, timeout=120)
                path = f"/admin/pools/pool/{pool}/export/claims.csv"
                reader.request("GET", path, headers={"Cookie": f"sessionid={session}"})
                answer = reader.getresponse()
                assert answer.status == 200
                answer.read()
        except (OSError, HTTPException):
            pass  # The server has been stopped.

    exports = [threading.Thread(target=export, daemon=True) for _ in range(8)]
    for thread in exports:
        thread.start()
    return _AllOf(commands, exports)


@dataclass
class _AllOf:
    commands: list
    threads: list

    @property
    def running(self):
        return all([*(c.running for c in self.commands), *(t.is_alive() for t in self.threads)])


def beside_other_work(rig, rounds):
    def fill(dibs):
        gather(dibs, "gone", 50_000, "--capacity=50000", first=FAR)
        # Each copy of the database gets secrets of its own.
        dibs.sql("DELETE FROM config_fingerprint")

    template = rig.template(fill)
    run = partial(drop, rig, 20_000, 1_000, 100, template=template)
    title = "The drop, while an import, a call-off and eight exports run (target: p99 3)"
    alternate(title, rounds, busy=partial(run, meanwhile=_other_work), alone=run)
    rig.postgres.drop_database(template)
