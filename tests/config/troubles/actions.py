from pools import ledger
from pools.actions import calling_off, running
from pools.models import LongAction
from tests.config.troubles import ago, trouble
from tests.pools.rig import ACTOR, ask, make_pool, pay


def call_off_a_sale():
    pool = make_pool(price_stars=5)
    pay(ask(pool, 1).claim)
    calling_off.start(pool, ACTOR)
    LongAction.objects.update(id=1)


@trouble("action_unfinished:1")
def a_call_off_is_interrupted(dibs):
    call_off_a_sale()
    LongAction.objects.update(stepped_at=ago(seconds=16))
    yield "call-off of drop was interrupted, with 1 payment still kept", "dibs work"
    running.work_a_while()


@trouble("action_unfinished:1")
def a_call_off_fails(dibs):
    def full_disk(**kwargs):
        raise OSError("No space left on device")

    call_off_a_sale()
    ledger.recorded.connect(full_disk)
    try:
        running.work_a_while()
    finally:
        ledger.recorded.disconnect(full_disk)
    yield "is failing, with 1 payment still kept", "No space left on device"
    LongAction.objects.update(due_at=ago())
    running.work_a_while()
