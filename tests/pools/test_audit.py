import pytest
from django.db import connection
from django.db.models import F

from pools.audit import audit
from pools.models import Claim, Code, Event, Payment, Pool
from tests.pools.rig import ask, claims_of, holder, make_pool, pay


def claim_twice():
    connection.check_constraints()  # PostgreSQL alters no table while checks are deferred.
    with connection.cursor() as cursor:
        cursor.execute("DROP INDEX one_live_claim_a_holder")
    Claim.objects.create(pool=Pool.objects.get(), holder=holder(1), state="waiting")


def granted():
    return Claim.objects.filter(state="granted")


def code(value):
    return Code.objects.filter(value=value)


# Done to a pool with one paid winner, who has code A, one hold and one free slot.
CORRUPTIONS = [
    ("is not remaining 0 + taken 2", lambda: Pool.objects.update(remaining=0)),
    ("1 holders have more than one live claim", claim_twice),
    (
        "1 slots are free while people wait",
        lambda: Pool.objects.get().claims.create(holder=holder(3), state="waiting"),
    ),
    (
        "capacity is 4, but the ledger says 3",
        lambda: Pool.objects.update(capacity=4, remaining=F("remaining") + 1),
    ),
    ("2 slots are taken, but the ledger says 0", lambda: Event.objects.update(taken_change=0)),
    ("1 claims are not in the state", lambda: granted().update(state="held")),
    ("1 claims are not in the state", lambda: Event.objects.filter(holder=holder(2)).delete()),
    ("but 2 codes are in stock or assigned", lambda: code("C").delete()),
    ("1 granted claims have no assigned code", lambda: granted().update(code=None)),
    ("1 granted claims have no assigned code", lambda: code("A").update(state="retired")),
    ("1 assigned codes belong to no granted claim", lambda: code("B").update(state="assigned")),
    ("1 assigned codes belong to no granted claim", lambda: granted().update(state="released")),
    ("1 codes are in stock although a claim has had them", lambda: code("A").update(state="stock")),
    ("1 payments are kept without a granted claim", lambda: granted().update(state="released")),
    ("1 payments are kept without a granted claim", lambda: Payment.objects.update(amount=4)),
    ("1 payments are kept without", lambda: Payment.objects.update(holder=holder(2))),
    ("1 granted claims have a price and no kept", lambda: Payment.objects.update(state="refunded")),
    (
        "1 granted claims have a price and no kept",
        lambda: Claim.objects.filter(state="held").update(state="granted"),
    ),
    ("1 payments are not in the state", lambda: Event.objects.filter(kind="paid").delete()),
    ("1 payments are not in the state", lambda: Payment.objects.update(state="refund_owed")),
]


@pytest.mark.parametrize(("finding", "corrupt"), CORRUPTIONS, ids=[text for text, _ in CORRUPTIONS])
def test_each_kind_of_corruption_is_found(db, finding, corrupt):
    first, _ = claims_of(make_pool(codes=["A", "B", "C"], price_stars=5), 1, 2)
    pay(first)
    assert audit() == []
    corrupt()
    assert any(line.startswith("drop: ") and finding in line for line in audit()), audit()


def test_an_audit_outside_a_transaction_leaves_the_connection_writable(transactional_db):
    pool = make_pool(2)
    Pool.objects.update(remaining=1)
    assert len(audit()) == 2
    assert ask(pool, 1).changed
