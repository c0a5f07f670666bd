"""Work on many claims or rows at once. Autovacuum is off, so no table has been analysed."""

from functools import partial

from tests.benchmarks.intake import crowd
from tests.benchmarks.rig import expect
from tests.benchmarks.timing import beside_other, compare, seconds_of
from tests.support.load import deliver

HOLDERS = 10_000
TABLES = ("pools_claim", "pools_holder", "pools_event", "bot_message", "bot_contact")


def gather(dibs, slug, people, *flags, first=1):
    """A pool that so many people have asked for, by writing to the bot."""
    dibs.run("createpool", slug, *flags, check=True)
    server = dibs.serve(2)
    load = deliver(server.port, dibs.webhook_secret, crowd(people, slug, first=first), 100)
    expect("Statuses", set(load.statuses), {200})
    server.stop()
    dibs.sql("UPDATE bot_message SET state = 'sent', settled_at = now(), telegram_message_id = id")


def _claims_after(rig, statement, people, flags, state, **checkout):
    with rig.deployment(**checkout) as dibs:
        for table in TABLES:
            dibs.sql(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        gather(dibs, "keys", people, *flags)
        seconds = seconds_of(dibs, statement)
        states = dibs.sql("SELECT state, count(*) FROM pools_claim GROUP BY state")
        expect("Claims", states, [(state, people)])
        news = dibs.sql("SELECT count(*) FROM bot_message WHERE kind = 'news' AND state = 'queued'")
        expect("News", news, [(people,)])
        dibs.run("audit", check=True)
        return seconds


def raising_capacity(rig, rounds):
    def over(people):
        raising = f"lifecycle.change_pool(pool, 'benchmark', capacity={people})"
        return _claims_after(rig, raising, people, ["--capacity=0", "--waitlist"], "granted")

    sides = {f"{people:,} waiting": partial(over, people) for people in (30_000, 3_000)}
    compare("Raising capacity over a waitlist (target: a ratio of about 10)", rounds, sides)


def calling_off(rig, rounds):
    call_off, flags = "lifecycle.call_off(pool, 'benchmark')", [f"--capacity={HOLDERS}"]
    run = partial(_claims_after, rig, call_off, HOLDERS, flags, "released")
    compare(f"A call-off of {HOLDERS:,} holders", rounds, beside_other(rig, run))


def pruning(rig, rounds):
    people = 2 * HOLDERS

    def run(**checkout):
        with rig.deployment(**checkout) as dibs:
            gather(dibs, "keys", people, "--capacity=1000")
            dibs.sql(
                "INSERT INTO bot_attempt (message_id, number, chat_id, result, started_at, "
                "busy_until, error) "
                "SELECT id, 1, chat_id, 'sent', now(), now(), '' FROM bot_message"
            )
            aged = {
                "seenupdate": "received_at",
                "commandmark": "marked_at",
                "message": "settled_at",
            }
            for table, column in aged.items():
                dibs.sql(f"UPDATE bot_{table} SET {column} = {column} - interval '100 days'")
            seconds = seconds_of(dibs, "call_command('prune', stdout=io.StringIO())")
            for table in (*aged, "attempt"):
                expect(table, dibs.sql(f"SELECT count(*) FROM bot_{table}"), [(0,)])
            return seconds

    compare(f"Pruning the {4 * people:,} rows of {people:,} people", rounds, beside_other(rig, run))
