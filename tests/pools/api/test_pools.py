import pytest

from pools.api.fields import MAX_CODES
from pools.models import Code, Pool
from tests.pools.api.caller import error_of


def test_a_pool_is_created_read_and_changed_by_its_slug_in_any_case(api):
    made = api.create("Seats", capacity=3)
    assert (made["slug"], made["title"], made["state"]) == ("seats", "Seats", "open")
    assert api.pool("SEATS") == made

    api.claim("ann")
    changed = api.change("sEats", title="{0} R&D <b>", capacity=5, paused=True).json()

    assert changed == api.pool()
    assert changed == made | {
        "title": "{0} R&D <b>",
        "capacity": 5,
        "remaining": 4,
        "paused": True,
        "state": "paused",
    }
    assert set(Pool.objects.get().events.values_list("actor", flat=True)) == {"api:shop"}


def test_a_slug_is_taken_in_any_case(api):
    api.create("seats")
    error = error_of(api.post("pools/", {"slug": "SEATS"}), 400, "invalid")
    assert error["fields"] == {"slug": ["A pool named seats already exists."]}


def test_a_time_without_an_offset_is_in_the_pools_zone(api):
    made = api.create(time_zone="Europe/Berlin", opens_at="2027-03-26 18:00")
    assert made["opens_at"] == "2027-03-26T17:00:00Z"
    assert api.change(opens_at="2027-04-02T18:00").json()["opens_at"] == "2027-04-02T16:00:00Z"
    moved = api.change(
        time_zone="Asia/Tokyo", opens_at="2027-04-02T18:00", closes_at="2027-04-03T18:00+01:00"
    ).json()
    assert moved["opens_at"] == "2027-04-02T09:00:00Z"
    assert moved["closes_at"] == "2027-04-03T17:00:00Z"
    assert api.change(opens_at=None).json()["opens_at"] is None


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("opens_at", "2027-03-28T02:30", "does not exist"),
        ("opens_at", "2027-10-31T02:30", "happens twice"),
        ("opens_at", "0001-01-01T00:00+14:00", "out of range"),
        ("closes_at", "9999-12-31T23:59-12:00", "out of range"),
        ("closes_at", "tomorrow", "format"),
        ("time_zone", "Europe", "not a time zone"),
        ("time_zone", "../etc", "not a time zone"),
        ("time_zone", "__init__/x", "not a time zone"),
        ("capacity", -1, "greater than or equal to 0"),
        ("capacity", 10**30, "less than or equal"),
        ("capacity", 1.5, "integer"),
        ("title", "a\0b", "Null characters"),
        ("win_message", "Yours: {code}", "no codes"),
        ("capcity", 3, "unknown"),
        ("remaining", 3, "cannot be set"),
    ],
)
def test_a_bad_field_is_named_and_nothing_changes(api, field, value, reason):
    before = api.create(time_zone="Europe/Berlin")
    body = {"description": "New", "time_zone": "Europe/Berlin", field: value}

    for response in (api.change(**body), api.post("pools/", {"slug": "other", **body})):
        error = error_of(response, 400, "invalid")
        assert list(error["fields"]) == [field]
        assert field in error["message"]
        assert reason in error["message"]
    assert api.get("pools/").json()["results"] == [before]


def test_a_slug_cannot_change(api):
    api.create()
    response = api.send("PATCH", "pools/seats/", {"slug": "other"})
    assert list(error_of(response, 400, "invalid")["fields"]) == ["slug"]


def test_capacity_cannot_fall_below_what_is_taken(api):
    api.create(capacity=1)
    api.claim("ann")
    error = error_of(api.change(title="New", capacity=0), 409, "refused")
    assert "taken" in error["message"]
    assert api.pool()["title"] == "seats"


def test_codes_are_cleaned_and_counted_and_capacity_follows(api):
    api.create("other", codes=["SHARED"])
    api.create(uses_codes=True)
    body = {"codes": ["00123", " AB-1 ", "AB-1\u200b", "SHARED"]}

    bodies = (body, {**body, "allow_shared": True}, body)
    first, meant, second = (api.post("pools/seats/codes/", each).json() for each in bodies)

    assert first == {"added": 2, "duplicates": 1, "in_other_pools": 1}
    assert meant == {"added": 1, "duplicates": 3, "in_other_pools": 1}
    assert second == {"added": 0, "duplicates": 4, "in_other_pools": 0}
    stock = Code.objects.filter(pool__slug="seats").values_list("value", flat=True)
    assert sorted(stock) == ["00123", "AB-1", "SHARED"]
    assert api.pool()["capacity"] == 3


def test_one_bad_code_adds_none_and_is_named_by_position_alone(api):
    api.create()
    response = api.post("pools/seats/codes/", {"codes": ["GOOD", "SECRET\t1", 123, "", "x" * 257]})
    error = error_of(response, 400, "invalid")
    assert list(error["fields"]) == ["codes[1]", "codes[2]", "codes[3]", "codes[4]"]
    assert b"SECRET" not in response.content
    assert not Code.objects.exists()


@pytest.mark.once
def test_the_stated_number_of_the_longest_codes_fits_one_request(api):
    api.create()
    too_many = api.post("pools/seats/codes/", {"codes": ["a"] * (MAX_CODES + 1)})
    assert "10,000" in error_of(too_many, 400, "invalid")["message"]
    codes = [f"{number:0256}" for number in range(MAX_CODES)]
    assert api.post("pools/seats/codes/", {"codes": codes}).json()["added"] == MAX_CODES


def test_plain_slots_and_codes_do_not_mix(api):
    api.create(capacity=2)
    error_of(api.post("pools/seats/codes/", {"codes": ["A"]}), 409, "refused")
