from pools.webhooks import endpoints
from pools.webhooks.models import Delivery
from tests.config.troubles import skip, trouble
from tests.pools.rig import make_pool
from tests.webhooks.receiver import Receiver
from tests.webhooks.rig import deliver


def refused_once(receiver, settings):
    settings.DIBS_PRIVATE_ENDPOINTS = True
    endpoint = endpoints.add(receiver.url, id=1, name="shop")
    make_pool()
    deliver()
    return endpoint


@trouble("endpoint_failing:1")
def an_endpoint_keeps_failing(dibs, settings, time_machine):
    with Receiver(lambda call: 500) as receiver:
        endpoint = refused_once(receiver, settings)
        skip(time_machine, 61)
        deliver()
        yield "webhook to shop is failing", "It answered 500", "Retry now"
        receiver.answer = lambda call: 204
        endpoints.resume(endpoint)
        deliver()


@trouble("endpoint_paused:1")
def an_endpoint_is_gone(dibs, settings):
    with Receiver(lambda call: 410) as receiver:
        endpoint = refused_once(receiver, settings)
        yield "410 Gone", "Its events are kept"
        endpoints.remove(endpoint)


@trouble("deliveries_failed:1")
def an_event_has_had_all_its_attempts(dibs, settings, time_machine):
    with Receiver(lambda call: 400) as receiver:
        endpoint = refused_once(receiver, settings)
        Delivery.objects.update(failures=9)
        skip(time_machine, 6)
        deliver()
        yield "1 event did not reach shop", "replay or dismiss"
        endpoints.dismiss(endpoint, endpoints.failed_of(endpoint))
