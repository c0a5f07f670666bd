"""A lineup in the admin. With SCREENSHOTS set to a folder, pictures of its pages go there."""

import os
from pathlib import Path

import pytest
from django.conf import settings
from playwright.sync_api import expect

from pools.admin.display import page_of
from pools.lifecycle import find_pool
from pools.lineups.changing import change_lineup, find_lineup
from pools.models import Lineup, Pool
from tests.config.accounts import logged_in, read
from tests.lineups.rig import ACTOR, claim, has, lineup_of, live
from tests.pools.admin.conftest import ann as ann
from tests.pools.admin.pages import Fields, operate, under
from tests.pools.rig import make_pool

ADD = "/admin/pools/lineup/add/"


def submit(client, path, options=(), **values):
    rows = {f"form-{n}-{name}": v for n, row in enumerate(options) for name, v in row.items()}
    return client.post(path, Fields(read(client, path)).values | rows | values, follow=True)


def test_a_lineup_and_its_options_are_made_on_one_page(ann):
    options = [
        {"title": "Early bird", "capacity": 2, "price_stars": 50, "starts_at": "2099-03-01T10:00"},
        {"title": "Обычный", "waitlist": "on"},
        {"title": "Key", "uses_codes": "on"},
    ]
    page = submit(ann, ADD, options, slug="conf", title="Conf", capacity=4, time_zone="Asia/Tokyo")
    made = find_lineup("conf").options.order_by("pk")
    assert [(pool.slug, pool.capacity, pool.price_stars) for pool in made] == [
        ("conf-early-bird", 2, 50),
        ("conf-2", 4, 0),
        ("conf-key", 0, 0),
    ]
    assert made[0].starts_at.hour == 1
    assert ("0 of 4 taken" in page.text, "Import its codes" in page.text) == (True, True)
    home = read(ann, "/admin/")
    assert ("a lineup of 3 options" in home, "Early bird" in home) == (True, False)


@pytest.mark.parametrize(
    ("options", "values", "why"),
    [
        ([], {}, "Fill in an option"),
        ([{"title": "A", "capacity": 1}, {"title": "B"}], {}, "Give its seats"),
        ([{"title": "A", "capacity": 1, "uses_codes": "on"}], {}, "follows its stock"),
        ([{"capacity": 1}], {}, "This field is required"),
        ([{"title": "A", "capacity": 1}], {"slug": "drop"}, "named drop already exists"),
        ([{"title": "A", "capacity": 1}], {"time_zone": "Mars"}, "Nothing was saved"),
    ],
)
def test_a_fault_anywhere_on_the_page_makes_nothing(ann, options, values, why):
    make_pool()
    page = submit(ann, ADD, options, **{"slug": "conf", "title": "Conf"} | values).text
    assert (why in page, Pool.objects.count(), Lineup.objects.count()) == (True, 1, 0)


def test_gathering_names_who_is_over_the_limit_and_removing_frees_them(ann):
    lineup, more = lineup_of("keys", "a"), make_pool(2, "b")
    claim(1, "a"), claim(1, "b")
    page = submit(ann, under(lineup, "options/"), existing=[more.pk]).text
    assert "over the limit before it applied: 1." in page
    assert ("tg:1" in page, len(has(1))) == (True, 2)
    assert (
        len(
            ann.get(f"/admin/pools/claim/?pool__lineup__id__exact={lineup.pk}")
            .context["cl"]
            .result_list
        )
        == 2
    )
    assert operate(ann, lineup, "remove_options", options=[more.pk]) == "Options removed: b."
    assert "over the limit before" not in read(ann, page_of(lineup))


def test_settings_are_saved_refused_or_found_stale(ann):
    lineup, path = (made := lineup_of("keys", "ab")), page_of(made)
    make_pool(1, "ticket"), claim(1, "a")
    assert "cannot be less than the 1 seats" in submit(ann, path, capacity=0).text
    opened = Fields(read(ann, path)).values
    change_lineup(lineup, ACTOR, limit=2, description="Theirs")
    assert "Someone else changed this" in ann.post(path, opened | {"limit": 3}).text
    ann.post(path, opened | {"needs": "ticket", "title_de": "Schlüssel"})
    saved = find_lineup("keys")
    assert (saved.limit, saved.description, saved.needs.slug) == (2, "Theirs", "ticket")
    assert saved.in_language("title", "de") == "Schlüssel"


def test_a_viewer_reads_and_changes_nothing(db):
    lineup, vic = lineup_of("keys", "ab"), logged_in("vic", "Viewer")
    assert "0 of 2 taken" in read(vic, page_of(lineup))
    paths = [ADD, page_of(lineup), under(lineup, "options/"), under(lineup, "do/remove_options/")]
    assert {vic.post(path).status_code for path in paths} == {403}


def test_a_release_warns_of_the_slots_that_need_it_and_an_operator_can_switch(ann):
    lineup_of("workshops", ["pottery", "knots"], needs=make_pool(2, "ticket"))
    claim(1, "ticket"), claim(1, "pottery")
    assert "end with them: 1, in pottery." in read(ann, under(live(1, "ticket"), "do/release/"))
    said = operate(ann, live(1, "pottery"), "switch", option=find_pool("knots").pk)
    assert (said, has(1)) == ("They now have knots.", {"ticket": "granted", "knots": "granted"})


@pytest.mark.long
def test_on_a_phone(transactional_db, browser, live_server):
    make_pool(5, "vip", title="VIP")
    page = browser.new_page(viewport={"width": 360, "height": 740}, is_mobile=True)
    session = logged_in("ann", "Operator").session.session_key
    page.context.add_cookies(
        [{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}]
    )

    def look_at(name):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"lineup-{name}.png"), full_page=True)

    page.goto(live_server.url + ADD)
    page.get_by_label("Title").first.fill("Spring conference")
    page.get_by_label("Short name").fill("conf")
    page.get_by_label("Shared capacity").fill("400")
    look_at("new")
    page.get_by_role("button", name="More rows").click()
    for row, title in (("1", "Early bird"), ("6", "Regular")):
        page.get_by_role("group", name=f"Option {row}").get_by_label("Title").fill(title)
    page.get_by_role("checkbox", name="VIP").check()
    page.get_by_role("button", name="Create the lineup").click()
    expect(page.locator(".option")).to_have_count(3)
    look_at("page")
