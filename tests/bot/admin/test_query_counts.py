from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.broadcasts import running
from bot.models import Message
from bot.posts import publishing
from pools.lifecycle import create_pool
from tests.benchmarks.console import PAGES
from tests.config.accounts import read


def test_no_page_makes_more_queries_for_more_rows(ann, dibs, telegram):
    def grow(numbers):
        for number in numbers:
            pool = create_pool(f"pool{number}", "command", capacity=1)
            dibs.say(telegram.person(number), f"/start {pool.slug}")
            running.start(running.save_draft(pool.slug, "News", "command", pool=pool))
            publishing.announce(pool, -number, "command")
            dibs.sweep()
            dibs.drain()

    def queries(page):
        with CaptureQueriesContext(connection) as captured:
            read(ann, f"/admin/{page}")
        return len(captured)

    grow([1])
    pages = [page for page in PAGES if "broadcast=" not in page and "/change/" not in page]
    pages.append(f"bot/broadcast/{Message.objects.get(kind='broadcast').broadcast_id}/change/")
    few = {page: queries(page) for page in pages}
    grow(range(2, 5))
    assert [page for page in pages if queries(page) > few[page]] == []
