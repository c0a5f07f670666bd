"""What the second release does before it stops. Every import is that release's own."""

from io import StringIO

from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from bot.outbox import posts
from pools.door.passes import pass_of
from pools.draws import proofs, running, sealing
from pools.lifecycle import find_pool
from pools.links import issuing
from pools.models import Claim, Draw

CHANNEL = -1001000000001
PEOPLE = range(1, 13)
CHATS = (CHANNEL, *PEOPLE)


def play(dibs, telegram, clock):
    """Returns what the test needs besides the rows and the chats."""
    person = telegram.person
    settings.BEACON_RELAYS, settings.DIBS_BEACON_KEY = (
        {telegram.beacon_url: ""},
        telegram.beacon.key,
    )
    running.REST_SECONDS, running.SPELL_SECONDS = 0, 60
    telegram.add_chat(CHANNEL)
    for number in PEOPLE:
        dibs.post(person(number).say("/start", deliver=False))

    def run(line, *words):
        call_command(*line.split(), *words, stdout=StringIO())

    def work():
        Draw.objects.exclude(due_at=None).update(due_at=timezone.now())
        running.advance_all()
        dibs.drain()

    def posted(slug):
        posts.announce(find_pool(slug), CHANNEL, "command")
        dibs.drain()
        return telegram.messages(CHANNEL)[-1]

    def giveaway(slug, flags=""):
        run(f"createpool {slug} --draw --capacity 1 --closes 2026-12-02T12:00 {flags}")
        post = posted(slug)
        for number in (1, 2, 3):
            dibs.press(person(number), f"claim:{slug}", post)
        return find_pool(slug)

    # A series, whose second date has another place. 4 and 5 come to the first, and 6 waits.
    run(
        "createpool quiz --capacity 3 --max-party 2 --waitlist --time-zone Europe/Berlin "
        "--starts 2026-12-08T19:00 --ends 2026-12-08T21:00 --cancel-until 2026-12-08T12:00 "
        "--remind 86400 --repeat FREQ=WEEKLY --place Library --ask Team?"
    )
    posted("quiz")
    dibs.say(person(4), "/claim quiz 2")
    dibs.say(person(5), "/start quiz--poster")
    dibs.say(person(6), "/claim quiz")
    series = find_pool("quiz").series
    run(f"changeevent {series.dates.order_by('starts_at')[1].slug} --place Garden")
    run("series quiz --skip 2026-12-22")

    # 7 has used a personal link, and the other is unused.
    run("createpool vip --capacity 2 --personal-only")
    used, unused = (issuing.issue(find_pool("vip"), ref)[0].token for ref in ("ann", "bob"))
    dibs.say(person(7), f"/start {used}")

    # 8 has an invoice for a party of two.
    run("createpool gala --capacity 4 --max-party 2 --price-stars 10 --hold-seconds 3600")
    dibs.say(person(8), "/claim gala 2")

    # One giveaway is drawn and waits to be collected, one is sealed, and one is open.
    sealing.close_now(drawn := giveaway("drawn", "--collect-seconds 3600"), "command")
    work()
    clock.shift(70)
    work()
    giveaway("open")
    sealing.close_now(sealed := giveaway("sealed"), "command")
    work()

    # The news for 9 stays queued.
    run("createpool talk --capacity 1 --time-zone America/Los_Angeles --starts 2026-12-09T18:00")
    dibs.post(last := person(9).say("/claim talk", deliver=False))
    return {
        "handled_updates": [last],
        "links": {"used": used, "unused": unused},
        "pass": pass_of(Claim.objects.get(holder__key="tg:4")),
        "proofs": {pool.slug: proofs.proof_of(find_pool(pool.slug)) for pool in (drawn, sealed)},
    }
