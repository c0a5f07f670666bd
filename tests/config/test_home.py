from datetime import timedelta

import pytest
from django.contrib import admin
from django.utils import timezone

from bot.outbox import pacing
from config.console.site import SECTIONS
from pools.lifecycle import create_pool
from pools.operating import grant
from tests.config.accounts import logged_in, read

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("healthy")]


def test_an_empty_install_leads_to_the_first_pool():
    home = read(logged_in("ann", "Operator"), "/admin/")
    assert 'href="/admin/pools/pool/add/">Create your first pool' in home
    assert "Everything is all right" in home
    assert "Create your first pool" not in read(logged_in("vic", "Viewer"), "/admin/")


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


def test_every_page_has_its_place_in_the_menu():
    in_menu = {model for section in SECTIONS.values() for model in section}
    placed = {page.model.__name__ for page in admin.site.pages() if getattr(page, "section", "")}
    assert in_menu | placed == {model.__name__ for model in admin.site._registry}


def test_the_breadcrumbs_of_an_app_lead_to_its_pages():
    assert "/admin/bot/message/" in read(logged_in("vic", "Viewer"), "/admin/bot/")
