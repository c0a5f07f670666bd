from collections import Counter

import pytest

from config.rehearsal.receiver import WebhookRecords, wrong_deliveries

FIRST = (1, "evt_1", "granted")


@pytest.mark.parametrize(
    ("received", "finding"),
    [
        ([FIRST, FIRST], ""),
        ([], "never delivered"),
        ([FIRST, (1, "evt_9", "granted")], "under 2 ids"),
        ([FIRST, (2, "evt_2", "granted")], "the ledger does not have"),
    ],
)
def test_a_webhook_may_be_repeated_but_not_lost_renamed_or_made_up(received, finding):
    found = " ".join(wrong_deliveries(WebhookRecords({1: "granted"}, Counter(received))))
    assert finding in found and bool(found) == bool(finding)
