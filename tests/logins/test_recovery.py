from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from config.monitoring.doctor import examine
from tests.config.accounts import PASSWORD, logged_in, read, told
from tests.logins.rig import STEP, by_code, by_password, enrol, is_in


def reset(*arguments):
    call_command("resetlogin", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


def test_the_command_lets_the_owner_in_and_shuts_the_lost_phone_out(phone):
    on_the_phone, bob = by_code(phone.code()), logged_in("bob", "Operator")
    for _ in range(5):
        Client().post("/admin/login/", {"username": "ann", "password": "guess"})
    assert "The second factor of ann is removed." in reset("ann")
    assert is_in(by_password()) and is_in(bob)
    assert not is_in(on_the_phone)
    assert "had no second factor" in reset("ann")


def test_where_it_is_required_the_next_login_sets_up_another(phone, settings):
    settings.REQUIRE_2FA = True
    assert "sets up a new second factor" in reset("ann")
    client = by_password()
    assert not is_in(client)
    enrol(client, STEP)
    assert is_in(client) and not is_in(by_code(phone.backup_codes[0]))


def test_it_can_replace_the_password_too(phone, ann):
    password = reset("ann", "--new-password").splitlines()[-1]
    ann.refresh_from_db()
    assert is_in(by_password(password=password)) and not ann.check_password(PASSWORD)


def test_an_unknown_name_is_answered_with_the_known_ones(ann):
    with pytest.raises(CommandError, match=r"No account is named Ann\. There are: ann\."):
        reset("Ann")


def test_only_a_superuser_resets_in_the_admin_and_not_their_own(
    phone, laptop, ann, admin_client, admin_user
):
    path = "/admin/auth/user/{}/do/reset/".format
    assert laptop.post(path(ann.pk)).status_code == 403
    assert (
        read(admin_client, "/admin/auth/user/").count(
            'has_factor"><img src="/static/admin/img/icon-yes'
        )
        == 1
    )
    assert "your own" in told(admin_client.post(path(admin_user.pk)))
    assert "is removed" in told(admin_client.post(path(ann.pk)))
    assert is_in(by_password()) and not is_in(laptop)


def test_doctor_warns_of_a_public_admin_behind_passwords_alone(laptop, settings):
    def verdict():
        return list(examine(["logins"]))[-1].verdict

    assert verdict() == "ok"
    settings.PUBLIC_URL = "https://dibs.example.com"
    assert verdict() == "warn"
    enrol(laptop)
    assert verdict() == "ok"
