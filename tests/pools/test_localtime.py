from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from pools.errors import Refused
from pools.kit.localtime import in_zone

pytestmark = pytest.mark.once

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("typed", "utc"),
    [
        ("2027-03-26 18:00", "2027-03-26T17:00:00+00:00"),
        ("2027-04-02 18:00", "2027-04-02T16:00:00+00:00"),
        ("2027-03-28 03:00", "2027-03-28T01:00:00+00:00"),
        ("2027-10-31 02:30+01:00", "2027-10-31T01:30:00+00:00"),
    ],
)
def test_a_time_is_read_on_the_zones_clock_unless_it_has_an_offset(typed, utc):
    assert in_zone(datetime.fromisoformat(typed), BERLIN).isoformat() == utc


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("2027-03-28 02:30", "does not exist in Europe/Berlin"),
        ("2027-10-31 02:30", "happens twice in Europe/Berlin"),
        ("0001-01-01 00:00", "out of range"),
        ("9999-12-31 23:59-05:00", "out of range"),
    ],
)
def test_a_time_that_names_no_single_moment_is_refused(typed, reason):
    with pytest.raises(Refused, match=reason):
        in_zone(datetime.fromisoformat(typed), BERLIN)
