import io
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
import time_machine
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.management import CommandError, call_command
from django.utils import timezone

from pools.api import keys
from pools.models import ApiKey
from tests.pools.api.caller import error_of

ADD = "/admin/pools/apikey/add/"


def status_with(client, secret):
    return client.get("/api/v1/pools/", headers={"Authorization": f"Bearer {secret}"}).status_code


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer wrong", "Bearer \xe9\0", "Basic {}", "{}"]
)
def test_a_request_without_a_good_key_is_401(api, header):
    response = api.send("GET", "pools/", headers={"Authorization": header.format(api.secret)})
    error_of(response, 401, "not_authenticated")
    assert response["WWW-Authenticate"] == "Bearer"


def test_an_admin_session_is_no_key(admin_client):
    error_of(admin_client.get("/api/v1/pools/"), 401, "not_authenticated")


def test_a_revoked_key_gets_not_even_a_replay(api):
    api.post("pools/", {"slug": "a"}, once="k")
    keys.revoke(api.key)
    error_of(api.post("pools/", {"slug": "a"}, once="k"), 401, "not_authenticated")


def test_a_read_only_key_changes_nothing(api, reader):
    api.create(capacity=2)
    claim = api.claim("ann").json()
    for response in (
        reader.post("pools/", {"slug": "a"}),
        reader.change(title="New"),
        reader.post("pools/seats/codes/", {"codes": ["A"]}),
        reader.claim("bob"),
        reader.release(claim),
    ):
        error_of(response, 403, "read_only")


def test_each_key_has_its_own_minute(api, reader, settings):
    settings.API_RATE = 2
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for _ in range(2):
            assert [api.get("pools/").status_code for _ in range(2)] == [200, 200]
            clock.shift(timedelta(seconds=45))
            throttled = api.post("pools/", {"slug": "a"}, once="k")
            error_of(throttled, 429, "throttled")
            assert throttled["Retry-After"] == "15"
            assert reader.get("pools/").status_code == 200
            clock.shift(timedelta(seconds=15))
        assert api.post("pools/", {"slug": "a"}, once="k").status_code == 201


@pytest.mark.postgresql
def test_server_processes_share_one_allowance(deployment):
    secret = deployment.run("createapikey", "shop", check=True).stdout.splitlines()[-1]
    deployment.env["DIBS_API_RATE"] = "15"
    servers = [deployment.serve(), deployment.serve()]
    headers = {"Authorization": f"Bearer {secret}"}

    with httpx.Client(headers=headers, timeout=30) as http, ThreadPoolExecutor(10) as threads:
        answers = list(threads.map(http.get, [f"{s.url}/api/v1/pools/" for s in servers] * 20))

    assert sorted(answer.status_code for answer in answers) == [200] * 15 + [429] * 25
    assert not any(secret in server.output for server in servers)


def test_neither_keys_nor_codes_reach_the_log_or_a_cache(api, caplog):
    caplog.set_level(logging.DEBUG)
    api.create(codes=["SECRET-1"])
    api.post("pools/seats/codes/", {"codes": ["SECRET\n2"]})
    assert "no-store" in api.claim("ann")["Cache-Control"]
    assert "/api/v1/pools/seats/codes/" in caplog.text
    assert "SECRET" not in caplog.text
    assert api.secret not in caplog.text


@pytest.mark.parametrize("flags", [[], ["--read-only"]])
def test_the_command_prints_a_key_that_is_stored_only_as_a_hash(db, client, flags):
    output = io.StringIO()
    call_command("createapikey", "shop", *flags, stdout=output, stderr=output)
    secret = output.getvalue().splitlines()[-1]

    assert status_with(client, secret) == 200
    (row,) = ApiKey.objects.values()
    assert (row["name"], row["read_only"]) == ("shop", bool(flags))
    assert secret[keys.HINT_LENGTH :] not in str(row)


@pytest.mark.parametrize("name", [" ", "x" * 101, "a\nb"])
def test_the_command_refuses_a_bad_name(db, name):
    with pytest.raises(CommandError, match="name"):
        call_command("createapikey", name)
    assert not ApiKey.objects.exists()


def test_the_admin_shows_a_key_once_and_revokes_it(admin_client, client):
    page = admin_client.post(ADD, {"name": "<script>shop"})
    (secret,) = set(re.findall(r"dibs_[\w-]{43}", page.text))
    assert "no-store" in page["Cache-Control"]
    assert "<script>shop" not in page.text
    assert status_with(client, secret) == 200

    row = f"/admin/pools/apikey/{ApiKey.objects.get().pk}/"
    admin_client.post(f"{row}do/revoke/")

    assert status_with(client, secret) == 401
    for url in ("/admin/pools/apikey/", f"{row}change/", f"{row}history/"):
        later = admin_client.get(url)
        assert later.status_code == 200
        assert secret not in later.text
    assert LogEntry.objects.count() == 2
    assert secret not in str(list(LogEntry.objects.values()))


def test_a_key_is_no_way_round_the_admins_permissions(api, client, django_user_model):
    user = django_user_model.objects.create_user("viewer", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="view_apikey"))
    client.force_login(user)
    assert client.post(ADD, {"name": "mine", "read_only": "on"}).status_code == 403
    assert client.post(f"/admin/pools/apikey/{api.key.pk}/do/revoke/").status_code == 403

    user.user_permissions.add(Permission.objects.get(codename="add_apikey"))
    assert "also reads codes" in client.post(ADD, {"name": "mine"}).text
    assert ApiKey.objects.count() == 1
    assert "dibs_" in client.post(ADD, {"name": "mine", "read_only": "on"}).text
