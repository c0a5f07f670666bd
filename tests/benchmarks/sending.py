"""How close to Telegram's limit the queue runs, on Celery, against 150 ms and flood limits."""

import time
from collections import Counter
from contextlib import contextmanager
from statistics import median

from bot.sandbox import Sandbox
from tests.benchmarks.rig import expect, peak_megabytes
from tests.support.load import command, deliver
from tests.support.servers import Redis
from tests.support.waiting import wait_until

SECONDS = 15


@contextmanager
def production(rig, rate, workers, subscribers):
    with (
        Sandbox(latency=0.15, flood_limits=True, rate=rate) as telegram,
        rig.deployment(TELEGRAM_API_URL=telegram.url, TELEGRAM_SEND_RATE=str(rate)) as deployment,
        Redis(deployment.folder) as redis,
    ):
        deployment.env["CELERY_BROKER_URL"] = redis.url
        _subscribe(deployment, telegram, subscribers)
        for process in [deployment.start_celery("worker") for _ in range(workers)]:
            process.wait_output("[queues]")
        deployment.start_celery("beat")
        wait_until(lambda: deployment.sql("SELECT 1 FROM bot_chore WHERE name = 'prune'"))
        # Each worker's sender starts with the first wake that reaches it.
        time.sleep(2 * workers)
        yield deployment, telegram


def _subscribe(deployment, telegram, people):
    bot = int(telegram.token.partition(":")[0])
    ids = [user_id for user_id in range(1, people + 2) if user_id != bot][:people]
    deployment.sql(
        "INSERT INTO pools_holder (key, name, username, language, app_language, banned, "
        "created_at) SELECT 'tg:' || n, '', '', '', (ARRAY['en', 'de', 'fa'])[mod(n, 3) + 1], "
        f"false, now() FROM generate_series(1, {ids[-1]}) n WHERE n != {bot}"
    )
    deployment.sql(
        "INSERT INTO bot_contact (holder_id, chat_id, blocked, blocked_date, heard_at, greeted, "
        "subscribed, subscribed_date, subscribed_message_id, bot_id) "
        "SELECT id, substr(key, 4)::bigint, false, 0, now(), true, true, 0, 0, 0 FROM pools_holder"
    )
    for user_id in ids:
        telegram.person(user_id, started=True)


def send_rate_of_versions(rig, rounds):
    send_rate(rig, rounds, rates=[300], de="Neu", fa="تازه")


def send_rate(rig, rounds, rates=(30, 300), **versions):
    print(f"A broadcast{' with versions' if versions else ''}, as a share of the allowed rate")
    flags = [word for pair in versions.items() for word in ("--translated-text", *pair)]
    for rate in rates:
        for workers in (1, 3):
            people = rate * SECONDS
            with production(rig, rate, workers, people) as (deployment, telegram):
                deployment.run("broadcast", "--key=a", "--text=News", *flags, check=True)
                while deployment.sql("SELECT state FROM bot_broadcast") != [("done",)]:
                    time.sleep(1)
                calls = telegram.calls_to("sendMessage")
                copies = Counter(call.params["chat_id"] for call in calls if call.accepted)
                expect("Copies a person", Counter(copies.values()), {1: people})
                expect(
                    "Texts", {call.params["text"] for call in calls}, {"News", *versions.values()}
                )
            share = (people - 1) / (calls[-1].at - calls[0].at) / rate
            floods = sum(call.status == 429 for call in calls)
            print(f"  {rate} a second, {workers} worker(s): {share:.1%}, {floods} answers of 429")


def waits_of_winners(deployment, telegram, server, first_id):
    """For each of 30 winners, the time from their update until their message left."""
    waits = []
    for user_id in range(first_id, first_id + 30):
        telegram.person(user_id, started=True)
        update = command(user_id, user_id, "/start keys")
        started = time.monotonic()
        deliver(server.port, deployment.webhook_secret, [update], 1)
        wait_until(lambda user_id=user_id: telegram.messages(user_id))
        sends = telegram.calls_to("sendMessage")
        waits.append(next(c.at for c in sends if c.params["chat_id"] == user_id) - started)
    return f"median {median(waits) * 1000:.0f} ms, slowest {max(waits) * 1000:.0f} ms"


def send_latency(rig, rounds):
    people = 100_000
    with production(rig, 30, 1, people) as (deployment, telegram):
        deployment.run("createpool", "keys", "--capacity", 100, check=True)
        deployment.run("createpool", "full", "--capacity", 0, check=True)
        server, worker = deployment.serve(2), deployment.processes[0]

        def webhook(first_id):
            # Ignored updates, which add nothing to the queue.
            updates = [{"update_id": first_id + n} for n in range(200)]
            return deliver(server.port, deployment.webhook_secret, updates, 2, round_trip=0.02)

        quiet = webhook(10**7)
        print("From a winner's update until their message leaves")
        print(f"  idle queue: {waits_of_winners(deployment, telegram, server, 10**6)}")
        before = peak_megabytes(worker)
        # Scheduled, so that the worker queues it as it does for the admin.
        soon = time.strftime("%FT%T+00:00", time.gmtime(time.time() + 5))
        deployment.run("broadcast", "--key=a", "--text=News", f"--at={soon}", check=True)
        wait_until(lambda: deployment.sql("SELECT 1 FROM bot_broadcast WHERE cursor > 0"))
        busy = webhook(2 * 10**7)
        while not deployment.sql("SELECT 1 FROM bot_broadcast WHERE all_queued"):
            time.sleep(1)
        waits = waits_of_winners(deployment, telegram, server, 2 * 10**6)
        print(f"  behind a broadcast to 100,000: {waits}")
        queued = deployment.sql("SELECT count(*) FROM bot_message WHERE kind = 'broadcast'")
        expect("Rows of the broadcast", queued, [(people + 30,)])
        print("While that broadcast was queued")
        print(f"  the worker's peak: {before:.0f} MB before, {peak_megabytes(worker):.0f} MB after")
        print(f"  the webhook's p99: {busy.p99 * 1000:.0f} ms, against {quiet.p99 * 1000:.0f} ms")
