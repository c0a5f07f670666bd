"""Two operators who have the same draft open."""

from datetime import UTC, datetime

import pytest

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from pools.admin.display import page_of
from pools.lifecycle import create_pool
from tests.bot.admin.conftest import ann as ann
from tests.config.accounts import told
from tests.pools.admin.pages import Fields, fields


@pytest.fixture
def draft(db):
    return running.save_draft("news", "One\ntwo", "test", start_at=datetime(2099, 1, 1, tzinfo=UTC))


def test_a_stale_form_saves_only_what_was_edited_in_it(ann, draft):
    pool, page = create_pool("seats", "test", capacity=1), page_of(draft)
    stale = fields(ann, page)
    theirs = {
        "text": "Theirs",
        "pool": pool.pk,
        "about_slot": "on",
        "start_at": "",
        "text_de": "Neu",
    }
    ann.post(page, stale | theirs)
    assert "draft is saved" in told(ann.post(page, stale | {"paid": "on"}))
    draft.refresh_from_db()
    assert (draft.params["text"], draft.pool, draft.about_slot) == ("Theirs", pool, True)
    assert (draft.start_at, draft.paid, list(draft.versions)) == (None, True, ["de"])


@pytest.mark.parametrize("name", ["text", "text_de", "pool", "start_at"])
def test_two_edits_of_one_field_are_shown_and_a_second_save_settles_it(ann, draft, name):
    pools = [create_pool(slug, "test", capacity=1).pk for slug in ("theirs", "mine")]
    values = {"pool": pools, "start_at": ["2099-02-02T10:00", "2099-03-03T10:00"]}
    theirs, mine = map(str, values.get(name, ["Theirs", "Mine"]))
    stale = fields(ann, page := page_of(draft))
    ann.post(page, stale | {name: theirs})
    refused = ann.post(page, stale | {name: mine})
    assert "Someone else changed this" in refused.text
    assert fields(ann, page)[name] == theirs
    assert "draft is saved" in told(ann.post(page, Fields(refused.text).values))
    assert fields(ann, page)[name] == mine


def test_two_edits_that_do_not_go_together_are_refused(ann, draft):
    Broadcast.objects.update(pool=create_pool("seats", "test", capacity=1))
    stale = fields(ann, page := page_of(draft))
    ann.post(page, stale | {"about_slot": "on"})
    assert "needs the pool" in ann.post(page, stale | {"pool": ""}).text
