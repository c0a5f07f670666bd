import pytest
from django.core.management import CommandError

from pools.admin.display import page_of
from pools.door.passes import pass_of
from pools.receipts.models import Receipt
from pools.receipts.panels import ReceiptsPanel
from tests.codes.test_seen_codes import asked_about, on_all
from tests.config.accounts import read
from tests.door.conftest import doorkeeper, guest, make_event
from tests.door.test_passes import exported, run
from tests.pools.admin.conftest import ann as ann
from tests.pools.admin.pages import listed, operate, under
from tests.pools.rig import fresh

TRANSFER = {"price": "25.00 EUR", "pay_note": "To our account."}


def test_transfers_are_found_marked_owed_and_repaid(ann):
    pool = make_event(**TRANSFER)
    mia, omar, _ = (guest(pool, number) for number in (1, 2, 3))
    spaced = f"{mia.reference[:4]} {mia.reference[4:]}".lower()
    assert listed(ann, "claim", q=spaced) == [mia]
    assert mia.reference in read(ann, page_of(mia))
    assert len(listed(ann, "claim", is_paid__exact=0, state__exact="held")) == 3
    assert "To receive: 50.00 EUR." in asked_about(ann, "claim", "mark_paid", [mia, omar])
    for _ in range(2):
        assert on_all(ann, "claim", "mark_paid", [mia, omar]) == "Mark paid: done for 2 of 2."
    money = ReceiptsPanel(None).context(None, pool)["money"]
    assert (money["kept"], money["due"]) == ("50.00 EUR", "25.00 EUR")
    row = exported(pool)[0]
    assert (row["price"], row["is_paid"], row["reference"]) == ("25.00 EUR", True, mia.reference)

    assert "They paid 25.00 EUR outside Telegram" in read(ann, under(mia, "do/release/"))
    operate(ann, mia, "release")
    page = read(ann, "/admin/pools/receipt/")
    assert "Kept: <b>25.00 EUR</b>. To be repaid: <b>25.00 EUR</b>." in page
    assert "You owe 25.00 EUR" in read(ann, "/admin/")
    (owed,) = listed(ann, "receipt", q=spaced)
    assert mia.reference in read(ann, page_of(owed))
    assert operate(ann, owed, "mark_repaid") == "It is marked as repaid."
    assert "You owe" not in read(ann, "/admin/")


def test_late_money_gets_a_free_slot_or_is_owed(db, clock):
    pool = make_event(capacity=2, hold_seconds=3600, **TRANSFER)
    mia, omar = guest(pool, 1), guest(pool, 2)
    clock.shift(3601)
    guest(pool, 3)
    assert run("markpaid", mia.reference) == "25.00 EUR is received, and the slot is theirs.\n"
    with pytest.raises(CommandError, match="as owed"):
        run("markpaid", str(omar.pk))
    with pytest.raises(CommandError, match="typo"):
        run("markpaid", f"RF00{mia.pk}")
    assert list(Receipt.objects.order_by("pk").values_list("state", flat=True)) == ["kept", "owed"]


def test_the_door_shows_what_is_due_and_marks_it_paid(db):
    pool = make_event(price="10.00 EUR", pay_at_door=True)
    mia, dora = guest(pool, 1), doorkeeper("dora", pool)
    verdict = dora.post("/admin/door/meetup/scan/", {"text": pass_of(mia)}).text
    assert all(words in verdict for words in ("is-warn", "Take 10.00 EUR", "Mark paid"))
    for _ in range(2):
        assert "10.00 EUR received" in dora.post("/admin/door/meetup/paid/", {"claim": mia.pk}).text
    assert (fresh(mia).is_paid, Receipt.objects.count()) == (True, 1)

    elsewhere = guest(make_event("other", **TRANSFER), 2)
    assert "Not noted" in dora.post("/admin/door/meetup/paid/", {"claim": elsewhere.pk}).text
    assert fresh(elsewhere).state == "held"
