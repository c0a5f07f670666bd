"""The door page on a phone. With SCREENSHOTS set to a folder, pictures of it go there."""

import io
import os
from datetime import timedelta
from pathlib import Path
from urllib.request import urlopen

from django.conf import settings
from django.utils import timezone
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from pools.door.passes import pass_of
from pools.models import Claim, Event
from tests.door.conftest import doorkeeper, guest, make_event
from tests.door.test_typing import CZECH, LAYOUTS, under
from tests.support.plugin import CHROMIUM_FLAGS, chromium

PHONE = {"width": 360, "height": 740}


def open_door(browser, live_server, pool):
    page = browser.new_page(viewport=PHONE, has_touch=True, is_mobile=True)
    session = doorkeeper("dora", pool).session.session_key
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.goto(f"{live_server.url}/admin/")
    return page


def look_at(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"door-{name}.png"))


def as_filmed(picture):
    """One frame of Motion JPEG: another phone's screen, small, askew, dim and out of focus."""
    screen = Image.open(io.BytesIO(picture)).convert("L").resize((220, 220))
    screen = screen.point(lambda value: 50 + value * 0.6)
    frame = Image.new("L", (640, 480), 70)
    frame.paste(screen.rotate(17, Image.Resampling.BICUBIC, True, fillcolor=70), (170, 100))
    frame.filter(ImageFilter.GaussianBlur(1)).convert("RGB").save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue()


def test_the_picture_that_the_bot_sent_is_read_through_the_camera(
    transactional_db, dibs, browser, live_server, tmp_path
):
    pool, mia = make_event(max_party=3), dibs.telegram.person(7, "Mia Kowalska")
    guest(pool, 8)
    dibs.say(mia, "/claim meetup 3")
    (sent,) = dibs.say(mia, "/pass")
    with urlopen(f"{dibs.telegram.url}/page/photos/{sent['photo'][-1]['file_unique_id']}") as photo:
        (film := tmp_path / "camera.mjpeg").write_bytes(as_filmed(photo.read()))
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    phone = browser.browser_type.launch(executable_path=chromium(), args=CHROMIUM_FLAGS + camera)
    page = open_door(phone, live_server, pool)
    verdict, scans = page.locator("#verdict"), []
    page.on("request", lambda request: request.url.endswith("/scan/") and scans.append(request))
    look_at(page, "ready")

    page.get_by_role("button", name="Start the camera").tap()
    expect(verdict).to_contain_text("✓ Let in 3 Mia Kowalska Party of 3.", timeout=20_000)
    expect(page.locator("#count")).to_have_text("3 of 4 in")
    page.wait_for_timeout(1000)
    assert len(scans) == 1, "a pass that stays in view is one scan"
    look_at(page, "let-in")

    page.reload()
    page.get_by_role("button", name="Start the camera").tap()
    expect(verdict).to_contain_text("by dora (you).", timeout=20_000)
    look_at(page, "already-in")
    page.get_by_role("button", name="Undo").tap()
    expect(verdict).to_contain_text("Undone")
    expect(page.locator("#count")).to_have_text("0 of 4 in")


def test_without_a_camera_a_connection_or_a_login(transactional_db, browser, live_server):
    daily = {"daily_entry": True, "ends_at": timezone.now() + timedelta(days=33)}
    pool = make_event(capacity=3, waitlist=True, title="W" * 100, **daily)
    names = ["José Núñez", "Jose " + "W" * 100, "Noor", "Josefa"]
    noor = [guest(pool, n, name, f"user_{n}") for n, name in enumerate(names, 1)][2]
    page = open_door(browser, live_server, pool)
    verdict, box = page.locator("#verdict"), page.get_by_label("Name or pass")
    page.get_by_role("button", name="Start the camera").tap()
    expect(page.get_by_role("alert")).to_contain_text("You can still find people by name.")

    # What a keyboard leaves of the screen.
    page.set_viewport_size({**PHONE, "height": 380})
    box.fill("jose")
    expect(page.get_by_role("listitem").first).to_be_in_viewport(ratio=1)
    page.set_viewport_size(PHONE)
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_role("listitem")).to_have_count(3)
    look_at(page, "search")
    page.get_by_role("button", name="Let in").first.dblclick()
    expect(verdict).to_contain_text("✓ Let in José Núñez")
    assert Event.objects.filter(kind__startswith="check").count() == 1

    def enter(text):
        box.fill(text)
        box.press("Enter")

    enter(pass_of(noor)[:-1])
    expect(verdict).to_have_class("verdict is-bad")
    expect(box).to_have_value("")
    enter("noor")
    expect(verdict).to_contain_text("Ready")
    expect(page.get_by_role("listitem")).to_have_count(1)
    expect(box).to_have_value("noor")
    enter(under(CZECH, pass_of(noor)))
    expect(verdict).to_contain_text("switch the keyboard")
    page.emulate_media(color_scheme="dark")
    look_at(page, "no-entry")
    page.context.set_offline(True)
    enter(pass_of(noor))
    expect(verdict).to_contain_text("No answer")
    page.context.set_offline(False)
    enter(under(LAYOUTS["ru"], pass_of(noor)).lower())
    box.press("Enter")
    expect(verdict).to_contain_text("✓ Let in Noor")
    expect(page.locator("#count")).to_contain_text("2 of 3 in")
    look_at(page, "daily")
    page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
    page.get_by_role("button", name="Undo").tap()
    expect(verdict).to_contain_text("Log in again")
    assert Claim.objects.exclude(checked_in_at=None).count() == 2
