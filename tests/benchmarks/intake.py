"""How fast updates are taken in, beside the baseline and beside Dibs itself."""

import random
import time
from functools import partial
from statistics import median

from bot.sandbox import Sandbox
from bot.sandbox.queries import PRESS_DEADLINE
from config.environment import LANGUAGES
from tests.benchmarks import history, lean
from tests.benchmarks.rig import cpu_seconds, expect, peak_megabytes, start_module
from tests.support.load import CHANNEL, channel_press, command, deliver

WARM_UP = 500
MILLION = 1_000_000
WORKERS = 2


def crowd(people, slug, duplicates=0.0, first=1, languages=("en",), presses=False):
    """A duplicate follows its original closely, so the two are often in flight together."""
    dice = random.Random(people)
    keyed = []
    for person in range(first, first + people):
        if presses:
            update = channel_press(person, person, slug)
        else:
            update = command(person, person, f"/start {slug}")
            update["message"]["from"]["language_code"] = languages[person % len(languages)]
        keyed.append((person, update))
        if dice.random() < duplicates:
            keyed.append((person + dice.randrange(200), update))
    return [update for _, update in sorted(keyed, key=lambda pair: pair[0])]


def drop(
    rig,
    people,
    slots,
    connections,
    *,
    peer=None,
    presses=False,
    gated=False,
    meanwhile=None,
    round_trip=0.0,
    languages=("en",),
    **where,
):
    """One run on a fresh database, with its rows checked. `peer` runs in place of Dibs."""
    with rig.deployment(**where) as deployment:
        if presses:
            deployment.env["TELEGRAM_API_URL"] = (
                f"http://127.0.0.1:{start_module(deployment, 'members')}"
            )
        for slug, capacity in (("warm", WARM_UP // 2), ("keys", slots)):
            if peer == "lean":
                lean.add_pool(deployment, slug, capacity, CHANNEL if gated else None)
            else:
                gate = [f"--require-chat={CHANNEL}"] if gated else []
                deployment.run("createpool", slug, "--capacity", capacity, *gate, check=True)
        others = len(deployment.processes)
        server = None if peer else deployment.serve(1 if where.get("sqlite") else WORKERS)
        port = server.port if server else start_module(deployment, peer, WORKERS)
        measured = [rig.postgres.pid, *(each.pid for each in deployment.processes[others:])]
        post = partial(deliver, port, deployment.webhook_secret, connections=connections)
        gather = partial(crowd, languages=languages, presses=presses)
        post(gather(WARM_UP, "warm", first=50_000_000))
        updates = gather(people, "keys", 0.1 if slots < people else 0.0)
        beside = meanwhile and meanwhile(deployment, server)
        cpu_before = cpu_seconds(*measured)
        load = post(updates, round_trip=round_trip)
        load.cpu = (cpu_seconds(*measured) - cpu_before) / len(updates)
        load.megabytes = server and peak_megabytes(server)
        if beside:
            expect("Still running beside the drop", beside.running, True)
        expect("Statuses", set(load.statuses), {200})
        if presses:
            answers = {
                update["update_id"]: body for update, body in zip(updates, load.bodies, strict=True)
            }
            expect("Links", sum(b"?start=keys" in body for body in answers.values()), slots)
            expect(
                "Refusals", sum(b"Sold out" in body for body in answers.values()), people - slots
            )
        if peer == "lean":
            lean.check_rows(deployment, people, slots, 0 if presses else people)
        else:
            _check_rows(deployment, people, slots, len(updates), 0 if presses else people)
        if not peer:
            _check_languages(deployment, people, len(languages))
    return load


def _check_rows(deployment, people, slots, deliveries, writers):
    keys = "(SELECT id FROM pools_pool WHERE slug = 'keys')"
    theirs = f"BETWEEN 1 AND {people}"
    counts = {
        f"sum(redeliveries + 1) FROM bot_seenupdate WHERE update_id {theirs}": deliveries,
        "count(*) FROM bot_seenupdate WHERE outcome IN ('keys: granted', 'keys: sold_out')": people,
        f"count(*) FROM bot_message WHERE chat_id {theirs}": writers,
        f"count(*) FROM bot_contact WHERE chat_id {theirs}": writers,
        f"count(*) FROM bot_commandmark WHERE pool_id = {keys}": writers,
        f"count(*) FROM pools_claim WHERE pool_id = {keys}": slots,
    }
    for query, wanted in counts.items():
        expect(query, deployment.sql(f"SELECT {query}")[0][0], wanted)
    deployment.run("audit", check=True)


def _check_languages(deployment, people, languages):
    """The readers of each language were all refused in the same words, which are theirs alone."""
    refusals = deployment.sql(
        f"SELECT DISTINCT chat_id - chat_id / {languages} * {languages}, params ->> 'text' "
        f"FROM bot_message WHERE kind = 'reply' AND chat_id <= {people}"
    )
    if refusals:
        found = (len(refusals), *(len(set(column)) for column in zip(*refusals, strict=True)))
        expect("Refusals, their readers' languages and their texts", found, (languages,) * 3)


def alternate(title, rounds, **sides):
    """Run two sides in turn, swapping who goes first, and print medians and their ratio."""
    loads = {name: [] for name in sides}
    for number in range(rounds):
        for name in list(sides)[:: -1 if number % 2 else 1]:
            loads[name].append(sides[name]())
    print(title)
    for name, runs in loads.items():
        rates = sorted(load.rate for load in runs)
        print(
            f"  {name}: {median(rates):,.0f} updates/s ({rates[0]:,.0f} to {rates[-1]:,.0f}), "
            f"{median(load.cpu for load in runs) * 1000:.2f} ms of CPU each, "
            f"p99 {median(load.p99 for load in runs) * 1000:.0f} ms, "
            f"slowest {max(max(load.latencies) for load in runs) * 1000:.0f} ms"
        )
        if presses := len(runs[0].answers_to_presses):
            seen = median(len(load.answers_seen) for load in runs)
            print(f"    {seen:,.0f} of {presses:,} presses answered within {PRESS_DEADLINE:g} s")
    pairs = list(zip(*loads.values(), strict=True))
    rate, p99 = median(a.rate / b.rate for a, b in pairs), median(a.p99 / b.p99 for a, b in pairs)
    print(f"  ratio: rate {rate:.2f}, p99 {p99:.2f}")


def _beside(peer, rig, rounds, title, people, slots, connections=(40, 100), **kind):
    for count in connections:
        run = partial(drop, rig, people, slots, count, **kind)
        sides = {"dibs": run, peer: partial(run, peer=peer)}
        alternate(f"{title}, {count} connections", rounds, **sides)


def a_drop(rig, rounds):
    _beside("baseline", rig, rounds, "20,000 people, 1,000 slots, 10% duplicates", 20_000, 1_000)


def beside_the_lean_peer(rig, rounds):
    _beside("lean", rig, rounds, "The drop", 20_000, 1_000)


def everybody_wins(rig, rounds):
    _beside("lean", rig, rounds, "5,000 people, 5,000 slots", 5_000, 5_000, [40])


def presses(rig, rounds):
    for title, gated in (("The drop by presses", False), ("The same, with a gate", True)):
        _beside("lean", rig, rounds, title, 20_000, 1_000, [100], presses=True, gated=gated)


def in_every_language(rig, rounds, people=20_000):
    run = partial(drop, rig, people, people // 20, 100)
    sides = {f"{len(LANGUAGES)} languages": partial(run, languages=[*LANGUAGES]), "English": run}
    alternate("The drop, by its crowd's languages (target: rate 0.95)", rounds, **sides)


def on_sqlite(rig, rounds):
    run = partial(drop, rig, 20_000, 1_000, 100)
    alternate("The drop, by database", rounds, sqlite=partial(run, sqlite=True), postgresql=run)


def with_history(rig, rounds):
    old = rig.template(lambda deployment: history.fill(deployment, MILLION))
    run = partial(drop, rig, 20_000, 1_000, 100)
    title = "The drop, with a million old updates and a million old messages"
    alternate(title, rounds, full=partial(run, template=old), empty=run)

    def start_pruning(deployment, server):
        process = deployment.start("prune")
        while deployment.sql("SELECT min(id) FROM bot_seenupdate") == [(1,)] and process.running:
            time.sleep(0.1)
        return process

    with rig.deployment(old) as deployment:
        aged = "received_at = received_at - interval '4 days'"
        deployment.sql(f"UPDATE bot_seenupdate SET {aged}")
        deployment.sql("VACUUM ANALYZE")
        run = partial(run, template=deployment.database_url)
        pruning = partial(run, meanwhile=start_pruning)
        alternate("The drop, while a million rows are pruned", rounds, pruning=pruning, quiet=run)
    rig.postgres.drop_database(old)


def ten_times(rig, rounds):
    before, large, after = (drop(rig, 20_000 * n, 1_000 * n, 100) for n in (1, 10, 1))
    seconds = (before.seconds + after.seconds) / 2
    print("Ten times the crowd")
    print(f"  20,000 people: {seconds:.1f} s, {before.megabytes:.0f} MB in the largest process")
    print(f"  200,000 people: {large.seconds:.1f} s, {large.megabytes:.0f} MB")
    print(f"  ratio: time {large.seconds / seconds:.1f}")


def channel(rig, rounds):
    people, codes = 100_000, 5_000
    with Sandbox() as telegram, rig.deployment(TELEGRAM_API_URL=telegram.url) as deployment:
        file = deployment.folder / "codes.txt"
        file.write_text("".join(f"KEY-{number:05}-XYZ\n" for number in range(codes)))
        deployment.run("createpool", "keys", "--codes", file, check=True)
        server = deployment.serve(WORKERS)
        deployment.start("work")
        presses = (channel_press(n, n, "keys") for n in range(1, people + 1))
        load = deliver(server.port, deployment.webhook_secret, presses, 100, round_trip=0.05)
        expect("Links", sum(b"?start=keys" in body for body in load.bodies), codes)
        expect("Refusals", sum(b"Sold out" in body for body in load.bodies), people - codes)
        given = deployment.sql("SELECT count(DISTINCT code_id) FROM pools_claim")
        expect("Codes given", given, [(codes,)])
        expect("Messages", deployment.sql("SELECT count(*) FROM bot_message"), [(0,)])
        deployment.run("audit", check=True)
    print("100,000 presses on a post, 5,000 codes, 100 connections, 50 ms round trip")
    seen = load.answers_seen
    links = sum(b"?start=keys" in body for body in seen)
    print(f"  all stored in {load.seconds:.1f} s, of which the round trips take 50 s")
    print(
        f"  pressed at one moment, {len(seen):,} are answered within {PRESS_DEADLINE:g} s, "
        f"among them {links:,} of the {codes:,} winners"
    )
    print(f"  at up to {load.rate:,.0f} presses a second, no queue builds up")
