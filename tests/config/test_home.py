from datetime import timedelta

import pytest
from django.contrib import admin
from django.utils import timezone
from django.utils.html import escape, strip_tags

from bot.channels.known import remember
from bot.models import Message
from bot.operators.texts import STEP_CHANNEL, STEP_POOL
from bot.outbox import pacing
from bot.posts.publishing import announce
from config.console.home import DECISIONS
from config.console.site import SECTIONS
from pools.claiming import claim_slot
from pools.lifecycle import create_pool
from pools.operating import grant
from pools.receipts.confirming import confirm
from tests.config.accounts import logged_in, read
from tests.config.test_troubles import keys_in_the_source

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("healthy")]


def test_an_empty_install_leads_to_the_first_pool():
    home = read(logged_in("ann", "Operator"), "/admin/")
    assert 'href="/admin/pools/pool/add/">Create your first pool' in home
    assert "Everything is all right" in home
    assert "Create your first pool" not in read(logged_in("vic", "Viewer"), "/admin/")


def test_the_first_steps_are_shown_until_a_pool_is_posted():
    ann, last = logged_in("ann", "Operator"), f'"/admin/pools/pool/add/">{escape(STEP_POOL.text)}<'
    remember(-100, "News", "")
    home = read(ann, "/admin/")
    assert last in home and f'class="done">{escape(STEP_CHANNEL.text)}' in home
    announce(create_pool("seats", "command", capacity=4), -100, "command")
    assert "To your first post" not in read(ann, "/admin/")


def test_pools_show_their_fill_and_their_own_zone():
    later = (timezone.now() + timedelta(days=2)).replace(hour=3, minute=0)
    grant(create_pool("seats", "command", capacity=4), "shop:1", "command")
    create_pool("soon", "command", capacity=1, opens_at=later, time_zone="Asia/Tokyo")
    create_pool("bygone", "command", capacity=1, closes_at=timezone.now())
    home = read(logged_in("vic", "Viewer"), "/admin/")
    assert "width: 25%" in home
    assert "12:00 JST" in home
    assert f"{timezone.localtime():%Z}. This page refreshes" in home
    assert home.index("seats") < home.index("soon")
    assert "bygone" not in home


def test_an_account_sees_only_its_own_parts_and_no_false_comfort():
    create_pool("seats", "command", capacity=4)
    pacing.pause_sending("admin:ann")
    home = read(logged_in("pat", permissions=["view_pool"]), "/admin/")
    assert "seats" in home
    assert "Something needs attention" in home
    for hidden in ("admin:ann", "Send queue", "Duplicates", "Find a person", "all right"):
        assert hidden not in home
    assert "seats" not in read(logged_in("nobody"), "/admin/")


def test_what_waits_for_a_decision_comes_first_and_leads_to_its_rows():
    ann = logged_in("ann", "Operator")
    assert "Waiting for a decision" not in read(ann, "/admin/")
    claim_slot(create_pool("salon", "command", capacity=2, needs_approval=True), "a", "command")
    gala = create_pool("gala", "command", capacity=3, price="5 EUR", pay_note="By transfer")
    holds = [claim_slot(gala, key, "command").claim for key in "abc"]
    confirm(holds.pop(), "command")
    create_pool("keys", "command", uses_codes=True)
    Message.objects.create(
        chat_id=7, kind="reply", priority=0, params={"text": "Hi"}, state="unknown"
    )
    home = ann.get("/admin/")
    paths = {strip_tags(each.title): each.path for each in home.context["decisions"]}
    assert list(paths) == [
        "salon: 1 application to decide",
        "gala: 2 payments to mark once received",
        "keys: codes to import before it opens",
        "1 message may or may not have arrived",
    ]
    unpaid = ann.get(paths["gala: 2 payments to mark once received"]).context["cl"].result_list
    assert set(unpaid) == set(holds)
    assert (
        home.text.index("to decide")
        < home.text.index('id="pools"')
        < home.text.index('id="health"')
    )
    assert logged_in("nobody").get("/admin/").context["decisions"] == []


def test_each_warning_that_counts_as_a_decision_exists():
    assert set(keys_in_the_source()) > DECISIONS


def test_the_machinery_is_folded_while_all_is_well():
    ann = logged_in("ann", "Operator")
    assert '<details class="machinery">' in read(ann, "/admin/")
    pacing.pause_sending("admin:ann")
    assert '<details class="machinery" open>' in read(ann, "/admin/")


def test_the_menu_folds_rare_pages_away_unless_one_is_open(admin_client):
    menu = admin_client.get("/admin/").context["menu"]
    daily = [page["name"] for page in menu["daily"]]
    assert len(daily) == 8 and {"Pools", "Seen updates", "Send queue"} < set(daily)
    assert sum(len(section["models"]) for section in menu["rare"]) == len(admin.site.pages()) - 8
    assert not menu["is_open"]
    assert admin_client.get("/admin/auth/user/add/").context["menu"]["is_open"]


def test_every_page_has_its_place_in_the_menu():
    in_menu = {model for section in SECTIONS.values() for model in section}
    placed = {page.model.__name__ for page in admin.site.pages() if getattr(page, "section", "")}
    assert in_menu | placed == {model.__name__ for model in admin.site._registry}


def test_the_breadcrumbs_of_an_app_lead_to_its_pages():
    assert "/admin/bot/message/" in read(logged_in("vic", "Viewer"), "/admin/bot/")
