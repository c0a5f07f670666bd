import io
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from bot.models import BotProfile
from pools.events import series
from pools.kit.bots import bot_id
from pools.lifecycle import create_pool
from pools.posts import photos
from pools.posts.designs import change_design
from tests.support.pictures import picture

pytestmark = pytest.mark.once


def test_a_series_page_fits_a_phone_in_both_directions(transactional_db, live_server, page):
    BotProfile.objects.create(pk=bot_id(), username="QuizBot")
    persian = {"title": "شب مسابقه", "description": "شش دور پرسش، با تیم‌های چهار نفره."}
    pool = create_pool(
        "quiz",
        "test",
        title="Quiz night",
        capacity=20,
        starts_at=timezone.now() + timedelta(days=2),
        place="The Crown",
        translations={"fa": persian},
    )
    photo = photos.store(io.BytesIO(picture("teal", (1600, 900))))
    change_design(pool, "test", photo_id=photo, text=f"<b>Six rounds.</b>\n{'w' * 80}")
    series.repeat(pool, "FREQ=WEEKLY", "test")
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{live_server.url}/p/quiz/")
    for language, title in (("English", "Quiz night"), ("فارسی", persian["title"])):
        page.get_by_role("link", name=language).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        expect(page.locator("a.button")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [1, 1]
    assert page.evaluate("getComputedStyle(document.body).direction") == "rtl"
    page.locator(".items a").nth(1).click()
    expect(page.locator("a.button")).to_have_attribute("href", re.compile(r"start=quiz-\d"))
    assert complaints == []
