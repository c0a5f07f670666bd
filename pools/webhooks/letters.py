"""What a delivery says. It is made from the ledger at each attempt, so no copy needs erasing."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec

from pools.feed.reading import Described, as_text, describe, uid_of
from pools.feed.types import TYPES
from pools.models import Claim, Event
from pools.revealing import revealing
from pools.webhooks.calls import Letter
from pools.webhooks.models import Delivery, Endpoint

TEST_TYPE = "endpoint.test"
GIVING_A_CODE = (Event.Kind.GRANTED, Event.Kind.CODE_REPLACED)


def letters_for(endpoint: Endpoint, deliveries: Sequence[Delivery]) -> list[Letter]:
    events = describe([each.event_id for each in deliveries if each.event_id])
    if endpoint.with_codes:
        wins = [event for event in events.values() if event["kind"] in GIVING_A_CODE]
        codes = _codes_of([event["claim"] for event in wins])
        for event in wins:
            event["code"] = codes.get(event["claim"])
    secrets = [endpoint.secret, *([endpoint.old_secret] if endpoint.overlaps else [])]
    letters = []
    for delivery in deliveries:
        data = events[delivery.event_id] if delivery.event_id else _test(delivery)
        body = msgspec.json.encode({"type": data["type"], "timestamp": data["at"], "data": data})
        letters.append(Letter(endpoint.url, secrets, data["uid"], body))
    return letters


def type_of_delivery(delivery: Delivery) -> str:
    return TYPES[delivery.event.kind] if delivery.event else TEST_TYPE


def uid_of_delivery(delivery: Delivery) -> str:
    if event := delivery.event:
        return uid_of("evt", event.pk, event.at)
    return uid_of("test", delivery.pk, delivery.created_at)


def _test(delivery: Delivery) -> Described:
    return {
        "id": None,
        "uid": uid_of_delivery(delivery),
        "type": TEST_TYPE,
        "at": as_text(delivery.created_at),
        "pool": None,
        "holder": None,
    }


def _codes_of(claim_ids: Collection[int]) -> dict[int, str]:
    """The codes that these claims have now, which count as seen from here on."""
    having = Claim.objects.filter(state=Claim.State.GRANTED, code__isnull=False)
    codes: dict[int, str] = {}
    unseen = defaultdict(list)
    for claim in having.filter(pk__in=claim_ids).select_related("code"):
        if claim.code and claim.code_is_seen:
            codes[claim.pk] = claim.code.value
        else:
            unseen[claim.pool_id].append(claim.pk)
    for pool_id, ids in unseen.items():
        with revealing(pool_id, ids):
            codes.update(having.filter(pk__in=ids).values_list("pk", "code__value"))
    return codes
