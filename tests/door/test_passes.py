import csv
import io
import json
import re
from datetime import datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from pools import operating
from pools.actions import calling_off
from pools.audit import audit
from pools.door import attendance
from pools.door.checkins import Verdict, check_in, present_pass, undo
from pools.door.guests import MAX_SHOWN, find_guests
from pools.door.passes import claim_with, pass_of
from pools.errors import Refusal, Refused
from pools.events import series
from pools.exports import files as exports
from pools.kinds import USUAL_LENGTH
from pools.lifecycle import change_pool, copy_pool
from pools.models import Claim, Event, Pool
from tests.config.accounts import account
from tests.door.conftest import guest, make_event
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, cancel, fresh, make_pool, pay


def exported(pool, with_codes=True):
    return json.loads("".join(exports.claims_json(fresh(pool), with_codes=with_codes)))


def run(*arguments):
    call_command(*arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_a_pass_that_has_been_sent_keeps_its_text():
    pool = Pool(pass_secret="secret")
    claimed_at = datetime.fromisoformat("2027-03-01T12:00:00.25Z")
    assert (
        pass_of(Claim(pk=17, pool=pool, state="granted", claimed_at=claimed_at))
        == "P17-RXZJ-W5T9-DXPG-8CPM"
    )


def test_a_pass_lets_in_once_whatever_the_pools_times(event):
    claim = guest(event, 1)
    change_pool(event, ACTOR, paused=True, closes_at=timezone.now())
    first = present_pass(event, pass_of(claim), "admin:dora")
    again = present_pass(event, pass_of(claim), "admin:omar")
    assert (first.verdict, again.verdict) == (Verdict.ADMITTED, Verdict.ALREADY_IN)
    assert (again.check_in.actor, again.check_in.at) == ("admin:dora", fresh(claim).checked_in_at)


def test_a_pass_is_read_as_people_type_and_paste_it(event):
    text = pass_of(claim := guest(event, 1))
    lookalikes = text.replace("0", "o").replace("1", "l")
    for typed in (text.lower(), text.replace("-", " "), f"\u2066{text}\u2069\n", lookalikes):
        assert claim_with(typed) == claim


def test_no_change_of_one_character_is_a_pass(event):
    text = pass_of(guest(event, 1))
    guest(event, 2)
    changed = {text[:n] + new + text[n + 1 :] for n in range(len(text)) for new in "23Zж"}
    odd = {"", "P", text[:-1], f"{text}0", f"P{'9' * 40}", text + " " * 500, "P٣" + "A" * 16}
    assert [typed for typed in (changed | odd) - {text} if claim_with(typed)] == []


def test_a_pass_hangs_on_its_pools_secret_and_not_the_deployments(event, settings):
    text = pass_of(claim := guest(event, 1))
    settings.SECRET_KEY = "another"
    assert claim_with(text) == claim
    Pool.objects.update(pass_secret=copy_pool(event, "copy", ACTOR).pass_secret)
    assert claim_with(text) is None


def test_a_pass_forgotten_by_a_restore_is_not_that_of_the_next_claim_with_its_id(event):
    text = pass_of(claim := guest(event, 1))
    Claim.objects.update(claimed_at=claim.claimed_at + timedelta(minutes=5))
    assert present_pass(event, text, ACTOR).verdict == Verdict.UNKNOWN


def test_a_pass_dies_with_its_claim(event):
    old = pass_of(claim := guest(event, 1))
    cancel(event, 1)
    new = pass_of(guest(event, 1))
    assert pass_of(fresh(claim)) is None
    assert present_pass(event, old, ACTOR).verdict == Verdict.NO_SLOT
    calling_off.start(event, ACTOR)
    assert present_pass(event, new, ACTOR).verdict == Verdict.CALLED_OFF
    assert not event.events.filter(kind=Event.Kind.CHECKED_IN).exists()


def test_someone_who_is_in_cannot_take_their_money_back(db):
    pool = make_event(price_stars=5, buyer_may_cancel=True)
    hold = guest(pool, 1)
    assert (pass_of(hold), check_in(hold, ACTOR).verdict) == (None, Verdict.NO_SLOT)
    pay(hold)
    check_in(hold, ACTOR)
    assert cancel(pool, 1).refusal == Refusal.CHECKED_IN
    undo(hold, ACTOR)
    assert cancel(pool, 1).changed
    assert audit() == []


def test_an_old_undo_spares_a_newer_check_in(event):
    claim = guest(event, 1)
    first = check_in(claim, ACTOR).check_in
    assert [undo(claim, ACTOR, first.pk), undo(claim, ACTOR, first.pk)] == [True, False]
    assert check_in(claim, "admin:omar").verdict == Verdict.ADMITTED
    with pytest.raises(Refused):
        undo(claim, ACTOR, first.pk)
    assert check_in(claim, ACTOR).check_in.actor == "admin:omar"


def test_erasure_takes_the_name_and_leaves_the_seat(event):
    claim = guest(event, 1, "Mia", "mia_k")
    operating.erase(claim.holder, ACTOR)
    assert find_guests(event, "mia") == []
    assert present_pass(event, pass_of(claim), ACTOR).verdict == Verdict.ADMITTED


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda _: Claim.objects.update(checked_in_at=None), "1 claims and the ledger disagree"),
        (lambda _: Claim.objects.update(checked_in_at=timezone.now()), "2 claims and the ledger"),
        (lambda event: event.save(), "1 check-ins let in someone who was already in"),
        (lambda event: (operating.release(event.claim, ACTOR), event.save()), "was not granted"),
    ],
)
def test_the_audit_finds(db, damage, problem):
    pool = make_event()
    guest(pool, 2)
    twin = check_in(guest(pool, 1), ACTOR).check_in
    twin.pk = None
    damage(twin)
    assert problem in " ".join(audit())


@pytest.mark.both
def test_names_are_found_as_they_are_said(event):
    names = ["Joanna Li", "Ann O’Neil", "José Núñez", "Жанна Ёлкина", "Łukasz 100%"]
    for number, name in enumerate(names, 1):
        guest(event, number, name, f"user_{number}")
    guest(make_event("other"), 9, "Ann Other")

    def found(typed):
        return [claim.holder.name for claim in find_guests(event, typed)]

    assert found("ANN") == ["Ann O’Neil", "Joanna Li"]
    for typed, place in {"o'neil": 1, "nunez jose": 2, "ЕЛКИНА": 3, "luk": 4, "%": 4}.items():
        assert found(typed) == [names[place]]
    assert found("@user_1") == ["Joanna Li"]
    assert found("  ") == found("tg:1") == []


def test_a_search_is_cut_short(db):
    pool = make_event(capacity=30)
    for number in range(1, MAX_SHOWN + 3):
        guest(pool, number)
    assert len(find_guests(pool, "guest")) == MAX_SHOWN + 1


def test_the_export_says_who_did_not_come_only_once_that_is_known(event):
    came, absent, _ = (guest(event, number) for number in (1, 2, 3))
    cancel(event, 3)
    assert [row["pass"] for row in exported(event)] == [pass_of(came), pass_of(absent), None]
    assert [row["pass"] for row in exported(event, with_codes=False)] == [None] * 3
    Pool.objects.update(starts_at=timezone.now() - USUAL_LENGTH)
    assert [row["came"] for row in exported(event)] == [None] * 3, "the door was not kept"
    check_in(came, ACTOR)
    assert [row["came"] for row in exported(event)] == [True, False, None]
    assert [bool(row["checked_in_at"]) for row in exported(event)] == [True, False, False]
    rows = list(csv.DictReader(exports.claims_csv(fresh(event), with_codes=True)))
    assert (rows[1]["pass"], rows[1]["came"]) == (pass_of(absent), "False")
    Pool.objects.update(ends_at=timezone.now() + timedelta(hours=1))
    assert [row["came"] for row in exported(event)] == [True, None, None]


def test_the_api_checks_in_at_any_pool(db):
    api, pool = Caller("gate"), make_pool(3)
    claim, elsewhere = api.claim("ann", "drop").json(), pass_of(guest(make_event(), 1))
    assert claim["checked_in_at"] is None

    def scan(text, **options):
        return api.post("pools/drop/checkins/", {"pass": text}, **options)

    first = scan(claim["pass"], once="a")
    assert (first.status_code, first.json()["id"]) == (201, claim["id"])
    assert first.json()["checked_in_at"]
    assert scan(claim["pass"], once="a").status_code == 201
    assert "by api:gate" in error_of(scan(claim["pass"]), 409, "already_in")["message"]
    assert api.get("pools/drop/checkins/").json() == {"checked_in": 1, "expected": 1}
    error_of(scan(elsewhere), 404, "other_pool")
    error_of(scan("nonsense"), 404, "unknown_pass")
    error_of(scan(17), 400, "invalid")

    route = f"claims/{claim['id']}/checkin/"
    assert [api.send("DELETE", route).json()["checked_in_at"] for _ in range(2)] == [None, None]
    assert [api.post(route).status_code for _ in range(2)] == [201, 409]
    assert api.release(claim).json()["pass"] is None
    error_of(scan(claim["pass"]), 404, "no_slot")
    error_of(api.post(route), 409, "no_slot")
    assert attendance.count_of(pool) == attendance.Count(0, 0)
    assert audit() == []


def test_a_read_only_key_gets_no_pass_and_lets_nobody_in(event):
    text, reader = pass_of(guest(event, 1)), Caller("dashboard", read_only=True)
    assert Caller("shop").get("pools/meetup/claims/").json()["results"][0]["pass"] == text
    assert reader.get("pools/meetup/claims/").json()["results"][0]["pass"] is None
    error_of(reader.post("pools/meetup/checkins/", {"pass": text}), 403, "read_only")


def test_the_commands(event):
    text = pass_of(guest(event, 1))
    assert run("checkin", "meetup", text) == "Let in tg:1, a party of 1. In so far: 1 of 1.\n"
    with pytest.raises(CommandError, match=r"first let in at .* by command"):
        run("checkin", "meetup", text)
    assert run("checkin", "meetup", text, "--undo").startswith("The check-in is undone.")

    account("dora", "Door"), account("vic", "Viewer")
    assert [run("doorkeepers", "meetup", "--add", "dora") for _ in range(2)] == ["dora\n"] * 2
    with pytest.raises(CommandError, match="with the Door role named vic"):
        run("doorkeepers", "meetup", "--add", "vic")
    copy_pool(event, "next", ACTOR)
    assert run("doorkeepers", "meetup", "--remove", "dora") == ""
    assert run("doorkeepers", "next") == "dora\n"


def test_a_restore_warns_of_the_doors_that_were_open(event, telegram):
    now = timezone.now()
    make_event("tonight", starts_at=now + timedelta(hours=1))
    make_event("last-week", starts_at=now - timedelta(days=7))
    warned = re.findall(r"Warning: (\S+) has lost any check-ins", run("afterrestore"))
    assert warned == ["tonight"]


def test_doorkeepers_go_to_later_dates_only_when_asked(event):
    account("dora", "Door")
    series.repeat(event, "FREQ=WEEKLY", ACTOR)
    later = Pool.objects.latest("starts_at")
    run("doorkeepers", "meetup", "--add", "dora")
    assert run("doorkeepers", later.slug) == ""
    run("doorkeepers", "meetup", "--later")
    assert run("doorkeepers", later.slug) == "dora\n"
