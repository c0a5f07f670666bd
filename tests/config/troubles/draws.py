from datetime import timedelta

from django.utils import timezone

from pools import operating, stock
from pools.draws import results, running
from pools.draws.models import Draw
from pools.lifecycle import change_pool
from pools.models import Pool
from tests.config.troubles import ago, trouble
from tests.draws.rules.rig import giveaway, seal, use_beacon
from tests.pools.rig import ACTOR


def due_draw(settings, telegram, **fields):
    use_beacon(settings, telegram)
    settings.DIBS_DRAW_DELAY = 0
    pool = giveaway(**fields)
    return pool, results.round_time(seal(pool)) + timedelta(seconds=1)


def try_for_a_while():
    Draw.objects.update(due_at=ago())
    running.advance_all()
    Draw.objects.exclude(obstacle="").update(obstacle_since=ago(seconds=31))


@trouble("draw_held:drop")
def a_giveaway_closes_with_no_prizes(dibs):
    pool = change_pool(giveaway(prizes=1), ACTOR, capacity=0)
    Pool.objects.update(closes_at=ago(seconds=31))
    yield "is held back", "It has no prizes"
    change_pool(pool, ACTOR, capacity=1)


@trouble("draw_waiting:drop")
def the_relays_are_down(dibs, settings, telegram, time_machine):
    time_machine.move_to(due_draw(settings, telegram)[1])
    telegram.beacon.fault = "down"
    try_for_a_while()
    yield "cannot get its round", "answered HTTP 503"
    telegram.beacon.fault = None
    try_for_a_while()


@trouble("draw_waiting:drop")
def a_winner_cannot_be_checked(dibs, settings, telegram, time_machine, monkeypatch):
    time_machine.move_to(due_draw(settings, telegram)[1])
    with monkeypatch.context() as patch:
        patch.setattr("bot.gateway.still_members", lambda pool, holders: [None] * len(holders))
        try_for_a_while()
    yield "still a member", "Nobody is passed over"
    try_for_a_while()


@trouble("draw_waiting:drop")
def a_reserve_is_owed_a_code(dibs, settings, telegram, time_machine):
    pool, due = due_draw(settings, telegram, codes=["A"])
    time_machine.move_to(due)
    try_for_a_while()
    results.winners(pool).update(collected_at=timezone.now())
    operating.release(results.winners(pool).get(), ACTOR)
    try_for_a_while()
    yield "no code in stock", "Import or restock"
    stock.add_codes(pool, ["B"], ACTOR)
    try_for_a_while()
