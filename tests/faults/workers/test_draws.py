"""A worker is killed in the middle of giving out prizes, and the other finishes the draw."""

from collections import Counter

import pytest
from django.db import transaction

from bot.models import Contact, Message
from bot.outbox import pacing
from pools.audit import audit
from pools.locks import lock_holder
from pools.models import Holder
from tests.draws.rules.rig import foresee, giveaway, holding, stage, use_beacon
from tests.pools.rig import ACTOR
from tests.support.waiting import someone_waits_for_a_lock, wait_until

pytestmark = pytest.mark.postgresql


def test_a_killed_draw_has_the_same_winners_and_tells_each_once(deployment, telegram, settings):
    settings.DIBS_DRAW_DELAY = 0
    deployment.env.update(DIBS_BEACON_URL=telegram.beacon_url, DIBS_LOG_LEVEL="INFO")
    pool = giveaway(prizes=3, people=10)
    for holder in Holder.objects.all():
        telegram.person(holder.telegram_id, started=True)
        Contact.objects.create(holder=holder, chat_id=holder.telegram_id)
    order = foresee(pool, use_beacon(settings, telegram))

    # A killed sender's calls in flight become unknown, which `test_work.py` covers.
    pacing.pause_sending(ACTOR)
    with transaction.atomic():
        lock_holder(Holder.key_of(order[1]))
        first = deployment.start("work")
        wait_until(someone_waits_for_a_lock, 90)
        deployment.start("work")
        first.kill()
    wait_until(lambda: stage(pool) == "drawn", 90)
    pacing.resume_sending()
    wait_until(lambda: not Message.objects.filter(state__in=Message.PENDING).exists(), 60)

    told = Counter(call.params["chat_id"] for call in telegram.calls_to("sendMessage"))
    assert (holding(pool), told) == (order[:3], dict.fromkeys(order[:3], 1))
    assert audit() == []
