"""A million entries, drawn while another pool serves. DRAW_ENTRIES sets another size."""

import json
import os
import time

from bot.sandbox import Sandbox
from tests.benchmarks.rig import expect, peak_megabytes

ENTRIES = int(os.environ.get("DRAW_ENTRIES", "1000000"))
PRIZES = 100
FILL = (
    "INSERT INTO pools_holder (key, name, username, language, app_language, banned, created_at) "
    f"SELECT 'entrant-' || n, '', '', '', '', false, now() FROM generate_series(1, {ENTRIES}) n",
    "INSERT INTO pools_claim "
    "(pool_id, holder_id, ticket, state, rank, price_stars, extensions, claimed_at) "
    "SELECT p.id, h.id, h.id, 'entered', 0, 0, 0, now() FROM pools_holder h, pools_pool p "
    "WHERE slug = 'big'",
    f"UPDATE pools_pool SET entries = {ENTRIES}, tickets_issued = {ENTRIES} WHERE slug = 'big'",
    "ANALYZE",
)
# Every entrant can be one person's friend, so this is as many chances as a crowd can have.
MOST_FRIENDS = 9
INVITE = (
    f"UPDATE pools_pool SET invites = {MOST_FRIENDS} WHERE slug = 'big'",
    "INSERT INTO pools_invitation (pool_id, holder_id, inviter) "
    f"SELECT pool_id, holder_id, (ticket - 2) / {MOST_FRIENDS} + 1 FROM pools_claim "
    "WHERE ticket > 1",
    "ANALYZE",
)
# Claims from another pool, twenty times a second, until the draw has nothing left to do.
NEIGHBOUR = """
import time
from pools.claiming import claim_slot
from pools.draws.models import Draw
from pools.models import Pool
pool, waits = Pool.objects.get(slug="other"), []
print("ready", flush=True)
while not Draw.objects.filter(due_at=None).exists():
    started = time.monotonic()
    assert claim_slot(pool, f"neighbour-{len(waits)}", "holder").changed
    waits.append(1000 * (time.monotonic() - started))
    time.sleep(0.05)
waits.sort()
print(f"{len(waits)} claims, median {waits[len(waits) // 2]:.0f} ms, slowest {waits[-1]:.0f} ms")
"""


def with_chances(rig, rounds):
    a_million_entries(rig, rounds, invited=True)


def a_million_entries(rig, rounds, invited=False):
    with Sandbox() as sandbox, rig.deployment(DIBS_DRAW_DELAY="0") as dibs:
        dibs.env.update(DIBS_BEACON_URL=sandbox.beacon_url, DIBS_BEACON_KEY=sandbox.beacon.key)
        dibs.env.update(TELEGRAM_API_URL=sandbox.url, TELEGRAM_BOT_TOKEN=sandbox.token)
        dibs.run("createpool", "big", "--capacity", PRIZES, check=True)
        dibs.run("createpool", "other", "--capacity", "1000000", check=True)
        for statement in (*FILL, *(INVITE if invited else ())):
            dibs.sql(statement)
        worker, neighbour = dibs.start("work"), dibs.start("shell", "-v0", "-c", NEIGHBOUR)
        neighbour.wait_output("ready")

        def seconds_until(condition):
            while not dibs.sql(f"SELECT 1 FROM pools_draw WHERE {condition}"):
                expect(
                    "Failures",
                    dibs.sql("SELECT error FROM pools_draw WHERE obstacle = 'fault'"),
                    [],
                )
                time.sleep(0.25)
            return time.monotonic() - started

        started = time.monotonic()
        dibs.sql("UPDATE pools_pool SET is_draw = true, closes_at = now() WHERE slug = 'big'")
        chances = f" with up to {MOST_FRIENDS + 1} chances each" if invited else ""
        print(f"\nA draw of {ENTRIES:,} entries{chances}, in seconds from the close")
        print(f"  sealed {seconds_until('sealed_at IS NOT NULL'):.1f}")
        print(f"  ranked {(ranked := seconds_until('length(signature) > 0')):.1f} (target 60)")
        print(f"  prizes given {seconds_until('drawn_at IS NOT NULL'):.1f}")
        print(f"  worker's peak {(peak := peak_megabytes(worker)):.0f} MB (target 500)")
        print(f"  all reserves marked {seconds_until('due_at IS NULL'):.1f}")
        neighbour.wait_output("slowest")
        print(f"  another pool meanwhile: {neighbour.output.splitlines()[-1]}")

        states = "SELECT state, count(*) FROM pools_claim WHERE ticket > 0 GROUP BY 1 ORDER BY 1"
        expect("Claims", dibs.sql(states), [("granted", PRIZES), ("lost", ENTRIES - PRIZES)])
        (proof := dibs.folder / "proof.json").write_text(dibs.run("exportdraw", "big").stdout)
        expect("Chances in the proof", bool(json.loads(proof.read_text()).get("chances")), invited)
        dibs.run("verifydraw", str(proof), "--key", sandbox.beacon.key, check=True)
        expect("Within 60 s and 500 MB", (ranked <= 60, peak <= 500), (True, True))
