import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from pools.models import ApiKey
from tests.config.accounts import logged_in, read, told
from tests.pools.admin.pages import submit

USERS = "/admin/auth/user/"


@pytest.fixture
def root(db):
    client = Client()
    client.force_login(User.objects.create_superuser("root"))
    return client


@pytest.fixture
def works(db, api):
    """Whether the key that olga has made still works. That of `api` is nobody's."""
    made = logged_in("olga", "Operator").post("/admin/pools/apikey/add/", {"name": "Olga's app"})
    secret = re.search(r"dibs_[\w-]{43}", made.text)[0]
    headers = {"Authorization": f"Bearer {secret}"}
    yield lambda: Client().get("/api/v1/pools/", headers=headers).status_code == 200
    assert api.get("pools/").status_code == 200


def page(rest):
    return f"{USERS}{User.objects.get(username='olga').pk}/{rest}"


@pytest.mark.parametrize("keep", [False, True])
def test_a_removal_lists_their_keys_and_revokes_them_unless_told_not_to(root, works, keep):
    assert "olga" in read(root, f"/admin/pools/apikey/{ApiKey.objects.latest('pk').pk}/change/")
    assert "Olga&#x27;s app (dibs_" in read(root, page("delete/"))
    said = told(submit(root, page("do/remove/"), **({"keep_keys": "on"} if keep else {})))
    assert said.endswith(f"keys {'still work' if keep else 'are revoked'}: Olga's app.")
    assert works() == keep


def test_so_does_a_removal_of_many(root, works):
    pk = User.objects.get(username="olga").pk
    assert "s app" in root.post(USERS, {"action": "remove", "_selected_action": pk}).text
    root.post(f"{USERS}do/remove/", {"rows": f"{pk}:0"})
    assert not works()


def test_switching_an_account_off_says_that_its_keys_go_on(root, works):
    submit(root, page("change/"), is_active="")
    assert "Their API keys still work" in read(root, USERS)
    assert works()
