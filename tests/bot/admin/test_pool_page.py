from datetime import timedelta

import segno
from django.utils import timezone

from bot import registration
from bot.gates.watching import refresh_gates
from bot.links.panels import QR_SCALE
from bot.posts.models import Post
from pools.admin.display import page_of
from tests.config.accounts import read
from tests.pools.admin.pages import submit, under
from tests.pools.rig import make_pool

CHANNEL = -1001234567890


def test_the_link_and_its_qr_code_appear_once_the_bots_name_is_known(ann, telegram):
    pool = make_pool()
    assert "The link appears once" in read(ann, page_of(pool))
    link = f"https://t.me/{registration.refresh_profile().username}?start=drop"
    page = read(ann, page_of(pool))
    assert f'value="{link}"' in page
    assert segno.make_qr(link).png_data_uri(scale=QR_SCALE) in page


def test_an_announcement_is_posted_and_listed(ann, dibs, telegram):
    telegram.add_chat(CHANNEL, username="club")
    pool = make_pool(title="Jazz")
    submit(ann, under(pool, "do/announce/"), chat="@club")
    dibs.drain()
    assert ["Jazz" in post["text"] for post in telegram.messages(CHANNEL)] == [True]
    assert Post.objects.get().created_by == "admin:ann"
    assert page_of(Post.objects.get()) in read(ann, page_of(pool))


def test_an_announcement_waits_for_the_opening_unless_told_otherwise(ann, dibs, telegram):
    telegram.add_chat(CHANNEL)
    pool = make_pool(opens_at=timezone.now() + timedelta(days=1))
    submit(ann, under(pool, "do/announce/"), chat=CHANNEL)
    dibs.drain()
    assert telegram.messages(CHANNEL) == []
    submit(ann, under(pool, "do/announce/"), when="now")
    dibs.drain()
    assert len(telegram.messages(CHANNEL)) == 1


def test_a_chat_that_does_not_exist_is_an_error_on_the_form(ann, telegram):
    response = submit(ann, under(make_pool(), "do/announce/"), chat="@nowhere")
    assert "Could not look up @nowhere" in response.text
    assert not Post.objects.exists()


def test_the_page_warns_while_the_bot_is_no_admin_of_the_required_chat(ann, telegram):
    telegram.add_chat(CHANNEL, bot_is_admin=False)
    telegram.add_chat(CHANNEL - 1)
    broken = make_pool(required_chat=str(CHANNEL))
    sound = make_pool(slug="sound", required_chat=str(CHANNEL - 1))
    refresh_gates()
    assert "cannot check who is in" in read(ann, page_of(broken))
    assert "cannot check who is in" not in read(ann, page_of(sound))
