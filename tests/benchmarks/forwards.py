"""Forwarding somebody's update, while another person has a long backlog."""

from statistics import median

from tests.benchmarks.rest import in_shell

BACKLOG = 20_000
# It prints the milliseconds of CPU and waiting that one update costs the forwarder's thread.
FORWARDING = """
import statistics, time
from datetime import timedelta
from django.utils import timezone
from bot.beside import queue
from bot.beside.models import Forward
def row(lane):
    later = timezone.now() + timedelta(days=1)
    return Forward(update_id=1, kind="message", lane=lane, body=b"", expires_at=later)
Forward.objects.bulk_create([row(1) for _ in range({backlog})], 1000)
# The other bot hangs on the first of them.
queue.lease(40, 40)
queue.mark_backlogs()
spans = []
for person in range(2, 202):
    row(person).save()
    began = time.perf_counter()
    # The forwarder does these two once in three seconds.
    if person % 20 == 0:
        queue.lapse()
        queue.mark_backlogs()
    leased = queue.lease(39, 40)
    queue.note_delivered(leased)
    spans.append(1000 * (time.perf_counter() - began))
    assert [each.lane for each in leased] == [person]
print(statistics.mean(spans))
"""


def behind_a_backlog(rig, rounds):
    def run(backlog, **where):
        with rig.deployment(**where) as dibs:
            return float(in_shell(dibs, FORWARDING.format(backlog=backlog)))

    print(f"Another person's forward, behind {BACKLOG:,} of one person's and behind none")
    for name, where in (("PostgreSQL", {}), ("SQLite", {"sqlite": True})):
        pairs = []
        for number in range(rounds):
            spans = {size: run(size, **where) for size in (BACKLOG, 0)[:: -1 if number % 2 else 1]}
            pairs.append((spans[BACKLOG], spans[0]))
        behind, alone = map(median, zip(*pairs, strict=True))
        ratio = median(a / b for a, b in pairs)
        print(f"  {name}: {behind:.1f} ms and {alone:.1f} ms, ratio {ratio:.2f}")
