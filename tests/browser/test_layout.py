"""Every page of the admin, with the longest and most awkward data, on a phone and a laptop.

With SCREENSHOTS set to a folder, a picture of each goes there: the phone's in dark mode.
"""

import os
import re
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import CharField, TextField
from playwright.sync_api import expect

from tests.config.test_roles import used  # noqa: F401

PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1280, "height": 800}
# Fields that hold whatever a person, an operator or another server has written.
FREE_TEXT = {"title", "description", "slug", "name", "username", "value", "reason", "error"}
FREE_TEXT |= {"actor", "created_by", "charge_id"}

MEASURE = """() => {
  const found = [], width = document.documentElement.clientWidth;
  const name = (e) => `${e.tagName}#${e.id}.${e.getAttribute("class")}`;
  const scrolls = (e) => e && e !== document.body && (
    e.matches(".results, .history, select") || scrolls(e.parentElement));
  if (document.documentElement.scrollWidth > width) found.push("the page scrolls sideways");
  for (const e of document.querySelectorAll("#header *, .breadcrumbs *, #content-start *")) {
    if (!e.checkVisibility() || scrolls(e.parentElement)) continue;
    if (e.getBoundingClientRect().right > width + 1) found.push(`${name(e)} is off the screen`);
    const spills = e.clientWidth > 1 && e.scrollWidth > e.clientWidth + 1;
    // The picker's buttons are icons, whose words are for screen readers.
    const mayHide = scrolls(e) || e.matches("input, textarea, .menu, .menu *, .selector button")
      || getComputedStyle(e).textOverflow === "ellipsis";
    if (spills && !mayHide) found.push(`${name(e)} spills`);
  }
  for (const cell of document.querySelectorAll("#result_list tbody tr:first-child > *")) {
    const share = cell.offsetWidth / width, crowded = cell.closest(".results");
    if (crowded.scrollWidth > crowded.clientWidth && share > (width < 768 ? 0.55 : 0.25)) {
      found.push(`${name(cell)} pushes the other columns away`);
    }
  }
  if (document.body.innerText.includes("`")) found.push("a literal backtick");
  return found.slice(-3);
}"""
# A link that states a type is a download.
TO_PAGES = "#content :is(a.btn, a.addlink, .help a):not([type])"
LINKS = "links => links.map(link => link.pathname + link.search)"
TEXT_BOTTOMS = """elements => elements.map(element => {
  const text = document.createRange();
  text.selectNodeContents(element);
  return text.getBoundingClientRect().bottom;
})"""


@pytest.fixture
def awkward(transactional_db, used, admin_user):  # noqa: F811
    """One word as long as its column allows, in the widest letter."""
    for model in (page.model for page in admin.site.pages()):
        for field in model._meta.concrete_fields:
            free = field.name in FREE_TEXT and not field.choices and not field.primary_key
            if free and isinstance(field, CharField | TextField) and model.__name__ != "Chore":
                for row in model.objects.exclude(**{field.name: ""}).values_list("pk", flat=True):
                    word = f"{row}".rjust(min(field.max_length or 300, 300), "w")
                    model.objects.filter(pk=row).update(**{field.name: word})
        LogEntry.objects.log_actions(admin_user.pk, model.objects.all(), CHANGE, "w" * 200)


@pytest.fixture
def console(awkward, admin_user, client, live_server, browser):
    """Not the `page` fixture, whose routing turns off the cache of styles and scripts."""
    page = browser.new_page(viewport=PHONE)
    client.force_login(admin_user)
    session = {"name": settings.SESSION_COOKIE_NAME, "value": client.session.session_key}
    page.context.add_cookies([{**session, "url": live_server.url}])
    return page


def starting_points():
    yield from ("/admin/", "/admin/password_change/", "/admin/telegram/", "/admin/pools/")
    for page in admin.site.pages():
        yield page.url("changelist")
        yield page.url("change", page.model.objects.earliest("pk").pk)


def kind_of(path):
    """All histories share one template, so one of them is enough."""
    return "history" if path.endswith("/history/") else re.sub(r"/\d+(?=/)|\?.*", "", path)


@pytest.mark.long
def test_no_page_overflows(console, live_server):
    paths, faults = list(starting_points()), {}
    console.on("pageerror", lambda error: faults.setdefault(console.url, str(error)))
    for path in paths:
        assert console.goto(live_server.url + path).ok, path
        for link in console.eval_on_selector_all(TO_PAGES, LINKS):
            if link.startswith("/admin/") and kind_of(link) not in map(kind_of, paths):
                paths.append(link)
        console.evaluate(
            "document.querySelectorAll('fieldset details').forEach(d => d.open = true)"
        )
        # The size that it has comes first, which saves a layout.
        for size in (PHONE, LAPTOP) if console.viewport_size == PHONE else (LAPTOP, PHONE):
            console.set_viewport_size(size)
            if found := console.evaluate(MEASURE):
                faults[f"{path} at {size['width']}"] = found
            if folder := os.environ.get("SCREENSHOTS"):
                console.emulate_media(color_scheme="dark" if size == PHONE else "light")
                name = re.sub(r"\W+", "-", f"{size['width']}{path}").strip("-")
                console.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
    assert {"/admin/pools/pool/do/call_off/", "history"} <= {*map(kind_of, paths)}
    assert not faults, "\n".join(f"{where}: {what}" for where, what in faults.items())


def test_the_users_name_is_on_a_line_with_the_links_beside_it(page, live_server, admin_client):
    session = {"name": settings.SESSION_COOKIE_NAME, "value": admin_client.session.session_key}
    page.context.add_cookies([{**session, "url": live_server.url}])
    page.goto(f"{live_server.url}/admin/auth/group/")
    name, link = page.locator("#user-tools :is(.name, a):visible").evaluate_all(TEXT_BOTTOMS)[:2]
    assert name == pytest.approx(link, abs=1)


def test_a_refused_save_says_why_on_the_first_screen(console, live_server):
    console.goto(f"{live_server.url}/admin/pools/pool/")
    console.locator("#result_list tbody th a").last.click()
    console.get_by_label("Title:").fill("")
    console.get_by_role("button", name="Save").click()
    expect(console.get_by_role("alert")).to_contain_text("Title: This field is required.")
    expect(console.get_by_role("alert")).to_be_in_viewport(ratio=1)
    console.get_by_role("alert").get_by_role("link", name="Title").click()
    expect(console.get_by_label("Title:")).to_be_in_viewport()
