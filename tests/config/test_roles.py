import re
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from bot.beside import queue as forwards
from bot.beside.models import Forward
from bot.broadcasts import running
from bot.claims.texts import cards
from bot.conversations.models import Remark
from bot.models import Chore, Message, SeenUpdate, SupportTexts
from bot.posts import publishing
from bot.sandbox import Cut
from bot.telegram.updates import parse_update
from bot.words import overrides, rewording
from config.console import roles
from config.models import RestoreStep
from pools.api import keys
from pools.approvals.deciding import approve
from pools.claiming import claim_slot
from pools.lifecycle import call_off, change_pool, create_pool
from pools.lineups.changing import create_lineup
from pools.links import issuing
from pools.models import ApiKey, Claim, Holder
from pools.operating import replace_code
from pools.questions.answering import set_answers
from pools.receipts.confirming import confirm
from pools.webhooks.models import Endpoint
from tests.config.accounts import logged_in, read

pytestmark = pytest.mark.once

CODE = "SECRET-CODE"
MARKUP = "<script>alert(1)</script>"
OURS = {m: page for m, page in admin.site._registry.items() if m._meta.app_label != "auth"}


@pytest.fixture
def used(dibs, telegram):
    """Rows of every model, with codes and markup wherever they can get to."""
    codes = [f"{CODE}-{n}" for n in range(4)]
    titles = {"title": MARKUP, "translations": {"de": {"title": MARKUP}}}
    pool = create_pool("keys", "command", codes, win_message="{name}: {code}", **titles)
    create_pool("paid", "command", capacity=1, price_stars=5)
    person = telegram.person(7, MARKUP)
    (news,) = dibs.say(person, "/claim keys")
    dibs.press(person, "claim:keys", news)
    dibs.say(person, f"{CODE}-0 does not work {MARKUP}")
    pasted = SeenUpdate.objects.filter(payload__contains="does not work")
    assert pasted.update(state="failed", error=f"ValueError: {CODE}-0 {MARKUP}")
    replace_code(Claim.objects.get(), "command")
    telegram.fail("sendMessage", Cut())
    dibs.drain()
    dibs.say(person, "/mine")
    dibs.post(person.charge(dibs.say(person, "/claim paid")[-1], deliver=False))
    change_pool(pool, "command", questions=[{"text": MARKUP}, {"text": "w" * 200}])
    set_answers(Claim.objects.get(pool=pool), {MARKUP: MARKUP, "w" * 200: "w" * 1000}, "holder")
    call_off(create_pool("gone", "command", title=MARKUP), "command")
    publishing.announce(pool, -100, "command")
    text = f"Use <code>{CODE}-9</code> {MARKUP.replace('<', '&lt;')}"
    running.save_draft(MARKUP, text, "command", pool=pool, translations={"de": {"text": text}})
    running.start(running.save_draft("running", text, "command"))
    dibs.sweep()
    keys.issue(ApiKey(name=MARKUP))
    issuing.issue(pool, MARKUP, source="w" * 61)
    endpoint = Endpoint.objects.create(url=f"https://localhost/{CODE}", name=MARKUP)
    delivery = endpoint.deliveries.create(event=pool.events.first())
    delivery.attempts.create(seconds=1, status=500, error=MARKUP, reply=f"{CODE}-0 {MARKUP}")
    forwards.add([(parse_update(pasted.get().payload.encode()), timezone.now())])
    Forward.objects.update(state="set_aside", error=MARKUP, settled_at=timezone.now())
    curated = {"needs_approval": True, "price": "5 EUR", "pay_note": MARKUP, "title": MARKUP}
    club = create_pool("club", "command", capacity=2, **curated)
    create_lineup("all", "command", [club], title=MARKUP, description=MARKUP)
    for key in ("tg:7", "c2"):
        application = claim_slot(club, key, "command", metadata={MARKUP: MARKUP}).claim
    confirm(approve(application, "command", MARKUP), "command", MARKUP)
    Chore.objects.create(name="prune", due_at=timezone.now(), error=MARKUP)
    Remark.objects.create(holder=application.holder, text=MARKUP, actor=MARKUP)
    Remark.objects.create(holder=Holder.objects.get(key="tg:7"), text=f"{CODE}-0 {MARKUP}")
    RestoreStep.objects.create(text=MARKUP)
    SupportTexts(pk=1, terms=MARKUP, translations={"de": {"terms": MARKUP}}).save()
    rewording.reword(cards.WON, "de", pool, {"other": MARKUP.replace("<", "&lt;")}, "command")
    overrides.forget()
    assert [model for model in OURS if not model.objects.exists()] == []


def url(model, view, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


def every_page():
    yield "/admin/"
    for model in OURS:
        yield url(model, "changelist")
        for pk in model.objects.values_list("pk", flat=True):
            yield url(model, "change", pk)
        yield url(model, "history", pk)


def everything_stored():
    models = [model for model in apps.get_models() if model._meta.app_label != "sessions"]
    return {model: list(model.objects.order_by("pk").values_list()) for model in models}


def test_a_viewer_sees_no_code_on_any_page_or_behind_any_link(used):
    viewer = logged_in("vic", "Viewer")
    pages = {path: read(viewer, path) for path in every_page()}
    assert [path for path, html in pages.items() if MARKUP in html] == []
    links = {
        link for html in pages.values() for link in re.findall(r'href="(/admin/[^"?]*)"', html)
    }
    pages |= {link: viewer.get(link, follow=True).getvalue().decode() for link in links - {*pages}}
    assert [path for path, html in pages.items() if CODE in html] == []


def test_an_operator_sees_codes_and_markup_stays_text(used):
    operator = logged_in("ann", "Operator")
    pages = {path: read(operator, path) for path in every_page()}
    assert [path for path, html in pages.items() if MARKUP in html] == []
    with_codes = {path.split("/")[3] for path, html in pages.items() if CODE in html}
    assert with_codes >= {"code", "message", "seenupdate", "broadcast"}


def test_a_viewer_can_change_nothing(used):
    viewer = logged_in("vic", "Viewer")
    before = everything_stored()
    paths = [url(Message, "switch"), "/admin/bot/broadcast/preview/", "/admin/bot/supporttexts/"]
    for model, page in OURS.items():
        pk = model.objects.earliest("pk").pk
        paths += [url(model, "add"), url(model, "change", pk), url(model, "delete", pk)]
        for name in getattr(page, "operations", ()):
            paths += [url(model, "operate", pk, name), url(model, "operate_many", name)]
        assert 'name="action"' not in read(viewer, url(model, "changelist")), "a bulk action"
    assert [path for path in paths if viewer.post(path).status_code != 403] == []
    assert everything_stored() == before


def test_not_even_a_superuser_can_delete(used, admin_client):
    for model in OURS:
        assert admin_client.get(url(model, "delete", model.objects.first().pk)).status_code == 403


def test_an_operator_cannot_manage_accounts(db):
    operator = logged_in("ann", "Operator")
    assert [operator.get(f"/admin/auth/{m}/").status_code for m in ("user", "group")] == [403, 403]


def test_migrate_puts_the_groups_back(db):
    viewer = Group.objects.get(name="Viewer")
    granted = set(viewer.permissions.all())
    viewer.permissions.set(Permission.objects.filter(codename="reveal_code"))
    Group.objects.filter(name="Operator").delete()
    call_command("migrate", verbosity=0)
    assert set(viewer.permissions.all()) == granted
    assert Group.objects.get(name="Operator").permissions.filter(codename="add_apikey").exists()


def test_an_operators_own_group_named_door_keeps_its_permissions(db):
    own, allowed = Group.objects.get(name="Door"), Permission.objects.get(codename="view_pool")
    own.permissions.set([allowed])
    import_module("config.migrations.0004_spare_a_group_named_door").step_aside(apps, None)
    roles.sync_roles()
    assert list(own.permissions.all()) == [allowed]
    assert Group.objects.get(name="Door") != own
