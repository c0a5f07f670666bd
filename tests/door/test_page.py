import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from django.utils.html import strip_tags

from pools.door.checkins import check_in
from pools.door.passes import pass_of
from pools.models import Pool
from tests.config.accounts import account, logged_in, read, told
from tests.config.test_roles import MARKUP, everything_stored
from tests.door.conftest import doorkeeper, guest, make_event
from tests.logins.test_every_route import every_path
from tests.pools.rig import ACTOR, cancel, fresh

DOOR = "/admin/door/meetup/"


def words(html):
    return " ".join(strip_tags(html).split())


def post(client, action, **fields):
    response = client.post(f"{DOOR}{action}/", fields)
    assert response.status_code == 200
    return response.text


def undo_button(html):
    return re.search(r'name="event" value="(\d+)"', html)[1]


def test_a_second_scan_says_when_and_by_whom(event):
    claim, _ = guest(event, 1, "Mia"), guest(event, 2)
    dora, omar = doorkeeper("dora", event), doorkeeper("omar", event)
    first = post(dora, "scan", text=pass_of(claim))
    assert words(first) == "✓ Let in Mia 1 person. Undo 1 of 2 in"
    at = f"{fresh(claim).checked_in_at.astimezone(event.zone):%H:%M:%S}"
    assert f"Already in Mia 1 person. First let in at {at} by dora." in words(
        post(omar, "scan", text=pass_of(claim))
    )
    assert "by dora (you)" in words(post(dora, "admit", claim=claim.pk))
    assert words(post(omar, "undo", event=undo_button(first))).endswith("0 of 2 in")
    assert "Let in" in post(omar, "admit", claim=claim.pk)
    assert "Not undone" in post(dora, "undo", event=undo_button(first))
    assert words(read(dora, f"{DOOR}count/")) == "1 of 2 in"


def test_each_refusal_says_why(db):
    pool = make_event(capacity=1, waitlist=True)
    dead = pass_of(guest(pool, 1, "Mia"))
    cancel(pool, 1)
    guest(pool, 2)
    waiting, dora = guest(pool, 3, MARKUP), doorkeeper("dora", pool)
    foreign = pass_of(guest(make_event("other"), 4, "Secret Guest"))
    assert "No entry Mia No seat: cancelled or released" in words(post(dora, "scan", text=dead))
    assert "No entry This pass is for another event" in words(post(dora, "scan", text=foreign))
    assert "not a valid pass" in post(dora, "scan", text="https://example.org/\0")
    assert "Nobody on the list" in post(dora, "search", text=foreign)
    for html in (post(dora, "admit", claim=waiting.pk), post(dora, "search", text="script")):
        assert "on the waitlist" in html.lower()
        assert MARKUP not in html
    assert dora.post(f"{DOOR}admit/", {"claim": "9" * 30}).status_code == 400


def test_the_door_role_gets_nothing_but_its_own_doors_from_any_route(event, monkeypatch):
    monkeypatch.setattr("drf_spectacular.generators.SchemaGenerator.get_schema", lambda *a, **k: {})
    # The walk fills each slug with "1".
    other = make_event("1", title="Secret event", listed=False)
    claim = guest(other, 1, "Secret Guest")
    admitted = check_in(guest(other, 2), ACTOR).check_in
    dora, stranger = doorkeeper("dora", event), Client()
    fields = {"text": pass_of(claim), "claim": claim.pk, "event": admitted.pk}
    paths = {
        path for path in every_path() if not path.startswith(("/admin/logout", "/admin/login"))
    }
    paths |= {path.replace("/1/", f"/{other.pk}/") for path in paths if "/pools/pool/" in path}
    paths |= {
        "/admin/pools/",
        "/admin/autocomplete/?app_label=pools&model_name=claim&field_name=pool",
    }
    paths.add(DOOR)
    before, opened = everything_stored(), set()
    for path in sorted(paths):
        for response in (dora.get(path), dora.post(path, fields)):
            assert b"Secret" not in response.getvalue(), path
            if response.status_code == 200 and stranger.get(path).status_code != 200:
                opened.add(path)
    own_account = {
        path for path in opened if path.startswith(("/admin/password", "/admin/second-factor/"))
    }
    # The last two read nothing that is stored.
    assert opened - own_account == {DOOR, "/admin/jsi18n/", "/admin/markup/"}
    for action in ("admit", "undo"):
        assert dora.post(f"{DOOR}{action}/", fields).status_code == 404
    after = everything_stored()
    assert [m for m in before if m._meta.app_label == "pools" and before[m] != after[m]] == []


def test_who_else_may_work_at_a_door(event):
    claim, dora = guest(event, 1), doorkeeper("dora", event)
    assert logged_in("vic", "Viewer").get(DOOR).status_code == 403
    assert "Let in" in post(logged_in("ann", "Operator"), "admit", claim=claim.pk)
    assert dora.get(f"{DOOR}undo/").status_code == 405
    User.objects.get(username="dora").groups.clear()
    assert dora.get(DOOR).status_code == 403


def test_a_doorkeeper_lands_on_their_doors(event):
    assert "not been given a door" in doorkeeper("new").get("/admin/", follow=True).text
    sooner = make_event("sooner", title="Tonight", starts_at=timezone.now() + timedelta(hours=1))
    make_event("other", title="Secret event")
    listed = doorkeeper("dora", event, sooner).get("/admin/", follow=True).text
    assert re.findall("<bdi>(.*?)</bdi>", listed) == ["Tonight", "Spring meetup"]


def test_an_operator_chooses_the_doorkeepers(event):
    ann, dora = logged_in("ann", "Operator"), doorkeeper("dora")
    chosen, vic = User.objects.get(username="dora"), account("vic", "Viewer")
    form = f"/admin/pools/pool/{event.pk}/do/choose_doorkeepers/"
    assert "valid choice" in ann.post(form, {"doorkeepers": vic.pk}).text
    assert told(ann.post(form, {"doorkeepers": chosen.pk})) == "At the door: dora."
    assert dora.get(DOOR).status_code == 200
    assert told(ann.post(form)) == "Only operators can work at this door."
    assert dora.get(DOOR).status_code == 404


@pytest.mark.parametrize("view", ["change", "attendance"])
def test_the_pools_page_shows_who_did_not_come(event, view):
    came, _ = guest(event, 1, "Mia"), guest(event, 2, "Noor")
    vic, page = logged_in("vic", "Viewer"), f"/admin/pools/pool/{event.pk}/{view}/"
    assert "0Let in 2Not in yet" in words(read(vic, page))
    Pool.objects.update(starts_at=timezone.now() - timedelta(days=1))
    assert "cannot tell who came" in read(vic, page)
    check_in(came, ACTOR)
    assert "1Came 1Did not come Did not come: Noor." in words(read(vic, page))
    assert "Open the door page" not in read(vic, page)
    listed = read(vic, f"/admin/pools/claim/?pool__id__exact={event.pk}&came=no")
    assert ("Noor" in listed, "Mia" in listed) == (True, False)
    for client, may_see in ((vic, False), (logged_in("ann", "Operator"), True)):
        assert (pass_of(came) in read(client, f"/admin/pools/claim/{came.pk}/change/")) == may_see
