from dataclasses import replace

from bot.models import Message
from pools.payments import charges
from tests.pools.api.caller import error_of
from tests.pools.rig import ask, charge_for, counts, make_pool, pay


def test_payments_are_listed_read_and_refunded_once(audited, api, reader):
    one, two = make_pool(1, "one", price_stars=5), make_pool(1, "two", price_stars=7)
    hold = ask(one, 1).claim
    kept, other = pay(hold, "a"), pay(ask(two, 2).claim, "b")
    foreign = charges.record_payment(replace(charge_for(hold, "c"), order=None), "telegram")

    def listed(**query):
        return [each["id"] for each in reader.get("payments/", **query).json()["results"]]

    assert listed() == [kept.pk, other.pk, foreign.pk]
    assert listed(pool="TWO") == listed(holder="tg:2") == [other.pk]
    assert listed(state="foreign") == [foreign.pk]
    shown = reader.get(f"payments/{kept.pk}/").json()
    wanted = {"pool": "one", "holder": "tg:1", "claim": hold.pk, "amount": 5, "charge_id": "a"}
    assert shown.items() >= wanted.items()

    error_of(reader.post(f"payments/{kept.pk}/refund/"), 403, "read_only")
    for _ in range(2):
        assert api.post(f"payments/{kept.pk}/refund/").json()["state"] == "refund_owed"
    assert (counts(one), Message.objects.filter(kind="refund").count()) == ((1, 1), 1)
    error_of(api.post(f"payments/{foreign.pk}/refund/"), 409, "refused")
    error_of(api.get(f"payments/{foreign.pk + 1}/"), 404, "not_found")
    error_of(api.get("payments/", pool="none"), 404, "not_found")
