"""Users, groups, the menu and the version."""

import re
import sys
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.test import Client

from config import cli
from config.console import site
from config.console.accounts import meaningful_permissions
from config.version import VERSION
from pools.kit.operations import OperationsAdmin
from pools.models import Pool
from tests.config.accounts import PASSWORD, account, logged_in, read, told
from tests.pools.admin.pages import Fields, operate, submit, under
from tests.pools.rig import make_pool

USERS = "/admin/auth/user/"


def remove_one(client, user):
    assert "closed and not deleted" in read(client, under(user, "delete/"))
    return client.post(under(user, "delete/"), {"post": "yes"})


def remove_in_bulk(client, user):
    assert "delete_selected" not in read(client, USERS)
    asked = client.post(USERS, {"action": "remove", "index": 0, "_selected_action": user.pk})
    return client.post(asked.context["action"], Fields(asked.text).values)


@pytest.mark.parametrize("remove", [remove_one, remove_in_bulk])
def test_removing_an_operator_shuts_them_out_and_keeps_their_history(admin_client, remove):
    ann, pool = logged_in("ann", "Operator"), make_pool()
    operate(ann, pool, "pause")
    remove(admin_client, User.objects.get(username="ann"))
    assert LogEntry.objects.filter(user__username="ann").count() == 1
    assert "<td>ann</td>" in read(admin_client, under(pool, "history/"))
    assert ann.get("/admin/").url.startswith("/admin/login/")
    assert not User.objects.get(username="ann").is_active


@pytest.mark.parametrize("remove", [remove_one, remove_in_bulk])
def test_an_account_without_history_is_deleted_but_never_ones_own(admin_client, admin_user, remove):
    assert remove(admin_client, account("typo")).url == USERS
    refusal = remove(admin_client, admin_user)
    assert "You cannot remove" in (refusal.text or told(refusal))
    assert list(User.objects.all()) == [admin_user]


def test_removing_needs_the_permission_to_delete(db):
    client = logged_in("ann", permissions=["change_user"])
    assert client.post(under(account("bea"), "delete/")).status_code == 403


@pytest.mark.parametrize("field", ["user_permissions", "permissions"])
def test_the_picker_offers_only_permissions_that_allow_something(admin_client, admin_user, field):
    path = "/admin/auth/group/add/" if field == "permissions" else under(admin_user, "change/")
    choices = admin_client.get(path).context["adminform"].form.fields[field].choices
    offered = {value.instance.codename: label for value, label in choices}
    assert offered["change_holder"] == "People: change"
    assert offered["reveal_code"] == "Codes: see the text of codes"
    assert {"add_pool", "change_message", "delete_user"} <= offered.keys()
    idle = {"view_session", "view_pace", "add_logentry", "delete_pool", "add_claim", "change_event"}
    assert not idle & offered.keys()


def test_the_picker_offers_every_permission_that_the_source_asks_for(db):
    named = re.compile(r'(?:"|perms\.)(?:pools|bot|config)\.((?:view|add|change|reveal)_[a-z]+)\b')
    asked = {
        codename
        for folder in ("bot", "config", "pools", "templates")
        for path in Path(settings.BASE_DIR, folder).rglob("*")
        if path.suffix in (".py", ".html")
        for codename in named.findall(path.read_text())
    }
    offered = Permission.objects.filter(pk__in=meaningful_permissions(admin.site))
    assert "reveal_code" in asked
    assert asked <= {permission.codename for permission in offered}


def add_user(client, **typed):
    return submit(
        client, f"{USERS}add/", username="bea", password1=PASSWORD, password2=PASSWORD, **typed
    )


@pytest.mark.parametrize(
    ("role", "may", "may_not"),
    [
        ("Operator", "pools.add_pool", "auth.add_user"),
        ("Viewer", "pools.view_pool", "pools.add_pool"),
        ("Door", "pools.admit_claim", "pools.view_pool"),
        ("group:superuser", "pools.view_claim", "pools.view_pool"),
        ("superuser", "auth.add_user", None),
    ],
)
def test_a_new_user_has_their_role_and_can_log_in(admin_client, role, may, may_not):
    own = Group.objects.create(name="superuser")
    own.permissions.set(Permission.objects.filter(codename="view_claim"))
    assert "bea can now log in at http://testserver/admin/" in told(
        add_user(admin_client, role=role)
    )
    login = {"username": "bea", "password": PASSWORD, "next": "/admin/"}
    user = Client().post("/admin/login/", login, follow=True).context["user"]
    assert user.username == "bea" and user.has_perm(may)
    assert not (may_not and user.has_perm(may_not))


def test_a_new_user_needs_a_role_and_can_be_limited_from_the_start(admin_client):
    make_pool()
    assert "Choose what they may do" in add_user(admin_client).text
    assert "cannot be limited" in add_user(admin_client, role="superuser", limited_to="drop").text
    manager = logged_in("max", permissions=["add_user", "change_user"])
    assert "valid choice" in add_user(manager, role="superuser").text
    add_user(admin_client, role="Operator", limited_to="drop")
    assert User.objects.get(username="bea").access.names() == ["drop"]


def menu(client):
    sections = client.get("/admin/").context["app_list"]
    return {section["name"]: [page["model"] for page in section["models"]] for section in sections}


def test_every_page_is_built_on_the_kit_and_has_a_place_in_the_menu(admin_client):
    shown = menu(admin_client)
    assert site.UNPLACED not in shown, "Give these pages a `section`."
    assert sum(map(len, shown.values())) == len(admin.site.pages())
    assert [page for page in admin.site.pages() if not isinstance(page, OperationsAdmin)] == []


def test_a_page_that_the_menu_does_not_list_is_still_shown(admin_client, monkeypatch):
    monkeypatch.delitem(site.SECTIONS["Slots"], "Pool")
    assert menu(admin_client)[site.UNPLACED] == [Pool]
    monkeypatch.setattr(admin.site.get_model_admin(Pool), "section", "Draws")
    assert menu(admin_client)["Draws"] == [Pool]


@pytest.mark.parametrize("line", ["--version", "version", "status --version", "migrate --version"])
def test_the_version_is_that_of_dibs(monkeypatch, capsys, line):
    monkeypatch.setattr(sys, "argv", ["dibs", *line.split()])
    cli.main()
    assert capsys.readouterr().out == f"Dibs {VERSION}\n"
