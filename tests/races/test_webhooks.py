from collections import Counter

from pools.audit import audit
from pools.models import Event
from pools.webhooks.models import Endpoint
from pools.webhooks.signing import new_secret
from tests.webhooks.receiver import Receiver
from tests.webhooks.rig import deliver, follow


def test_readers_agree_and_workers_send_each_event_once(race, settings):
    settings.DIBS_PRIVATE_ENDPOINTS = True
    events = Event.objects.bulk_create(Event(kind="banned") for _ in range(120))
    ids = [event.pk for event in events]
    with Receiver() as receiver:
        # Not through `add`, so that all of them also race to make the feed's head.
        Endpoint.objects.create(url=receiver.url, secret=new_secret())
        *_, one, other = race(deliver, deliver, deliver, follow, follow)
    assert one == other
    assert [event["id"] for event in one[0]] == ids
    assert Counter(call.data["id"] for call in receiver.calls) == Counter(ids)
    assert audit() == []
