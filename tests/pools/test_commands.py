import io
import json
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command

from pools.claiming import claim_slot
from pools.models import Pool

pytestmark = pytest.mark.django_db


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


@pytest.fixture
def code_file(tmp_path):
    path = tmp_path / "codes.csv"
    path.write_bytes(b"\xef\xbb\xbfcode\r\n00123\r\n AB-1 \r\n\r\nAB-1\r\n")
    return path


def test_createpool_names_one_slot_or_prize_in_the_singular():
    assert (
        run("createpool", "seat", "--capacity=1")
        == "Created seat with 1 slot. Its page is /p/seat/\n"
    )
    said = run("createpool", "gift", "--capacity=1", "--draw", "--closes=2037-01-02T18:00")
    assert said.startswith("Created gift with 1 prize. Its page is ")


def test_createpool_reads_times_in_the_pools_zone():
    flags = "--capacity 40 --opens 2027-03-26T18:00 --time-zone Europe/Berlin --waitlist"
    assert (
        run("createpool", "Meetup", *flags.split())
        == "Created meetup with 40 slots. Its page is /p/meetup/\n"
    )
    pool = Pool.objects.get(slug="meetup", title="Meetup", waitlist=True, listed=True, remaining=40)
    assert pool.opens_at == datetime(2027, 3, 26, 17, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("TAKEN --capacity 1", "already exists"),
        ("a.b --capacity 1", "slug: Use only a-z"),
        (f"{'x' * 49} --capacity 1", "at most 48"),
        ("x --capacity -1", "capacity"),
        ("x --capacity 99999999999999999999", "capacity"),
        ("x --capacity 1 --opens soon", "invalid time value"),
        ("x --capacity 1 --opens 2027-03-28T02:30 --time-zone Europe/Berlin", "does not exist"),
        ("x --capacity 1 --opens 2027-01-02 --closes 2027-01-01", "close after it opens"),
        ("x --capacity 1 --time-zone Mars", "not a time zone"),
        ("x --capacity 1 --require-chat club", "@username"),
        ("x --codes missing.txt", "Cannot read missing.txt"),
    ],
)
def test_bad_input_is_named_and_makes_nothing(line, cause):
    run("createpool", "taken", "--capacity", 1)
    with pytest.raises(CommandError, match=cause):
        run("createpool", *line.split())
    assert Pool.objects.count() == 1


def test_an_import_reports_its_lines_and_is_safe_to_repeat(code_file):
    """Field case 19."""
    run("createpool", "keys", "--capacity", 0)
    assert "Dry run: 2 added, 1 duplicate" in run("importcodes", "keys", code_file, "--dry-run")
    assert "2 added, 1 duplicate, 0 rejected" in run("importcodes", "keys", code_file)
    assert "0 added, 3 duplicate" in run("importcodes", "keys", code_file)
    assert sorted(Pool.objects.get().codes.values_list("value", flat=True)) == ["00123", "AB-1"]


def test_claims_and_unused_codes_are_exported(code_file):
    run("createpool", "keys", "--codes", code_file)
    claim_slot(Pool.objects.get(), "shop:1", "test")
    (row,) = json.loads(run("exportclaims", "keys", "--format", "json"))
    assert (row["holder"], row["state"], row["code"]) == ("shop:1", "granted", "00123")
    assert "shop:1" in run("exportclaims", "KEYS")
    assert run("exportcodes", "keys") == "\ufeffcode\r\nAB-1\r\n"
    with pytest.raises(CommandError, match="no pool or lineup named other"):
        run("exportclaims", "other")


def test_audit_fails_on_a_broken_counter():
    run("createpool", "seats", "--capacity", 2)
    assert "clean" in run("audit")
    Pool.objects.update(remaining=1)
    with pytest.raises(CommandError, match="broken"):
        run("audit")
