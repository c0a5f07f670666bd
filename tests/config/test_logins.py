from datetime import timedelta

import pytest
import time_machine
from django.conf import settings
from django.test import Client
from django.utils import timezone

from tests.config.accounts import PASSWORD, account
from tests.hosts.rig import adopt

IN, WRONG, LOCKED = 302, 200, 429
HOME, AWAY = "192.0.2.1", "192.0.2.2"


@pytest.fixture(autouse=True)
def ann(db):
    account("ann", "Operator")


@pytest.fixture
def behind_a_proxy(settings):
    adopt(settings, ["IPWARE"], DIBS_PROXIES="1")


def log_in(password, name="ann", forwarded_for="", **environ):
    form = {"username": name, "password": password}
    headers = {"X-Forwarded-For": forwarded_for} if forwarded_for else {}
    return Client().post("/admin/login/", form, headers=headers, **environ)


def use_up_tries(**options):
    answers = [log_in("guess", **options) for _ in range(settings.AXES_FAILURE_LIMIT)]
    assert [answer.status_code for answer in answers[-2:]] == [WRONG, LOCKED]
    return answers[-1]


def test_a_lockout_is_for_one_name_at_one_address(caplog):
    account("bob", "Operator")
    assert "15 minutes" in use_up_tries(REMOTE_ADDR=AWAY).text
    assert log_in(PASSWORD, REMOTE_ADDR=AWAY).status_code == LOCKED
    assert log_in(PASSWORD, "bob", REMOTE_ADDR=AWAY).status_code == IN
    assert log_in(PASSWORD, REMOTE_ADDR=HOME).url == "/admin/"
    assert "AXES" not in caplog.text


def test_one_ipv6_customer_has_one_lockout():
    for host in range(1, settings.AXES_FAILURE_LIMIT + 1):
        log_in("guess", REMOTE_ADDR=f"2001:db8:0:1::{host}")
    assert log_in(PASSWORD, REMOTE_ADDR="2001:db8:0:1:ffff::9").status_code == LOCKED
    assert log_in(PASSWORD, REMOTE_ADDR="2001:db8:0:2::1").status_code == IN


def test_ipv4_clients_of_a_server_on_ipv6_are_told_apart():
    use_up_tries(REMOTE_ADDR=f"::ffff:{AWAY}")
    assert log_in(PASSWORD, REMOTE_ADDR=f"::ffff:{HOME}").status_code == IN


def test_a_lockout_ends_on_time_however_often_it_is_tried():
    use_up_tries()
    with time_machine.travel(timezone.now() + timedelta(minutes=14)):
        assert log_in(PASSWORD).status_code == LOCKED
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert log_in(PASSWORD).status_code == IN


def test_with_no_proxy_the_forwarded_address_is_not_believed():
    use_up_tries(forwarded_for=AWAY)
    assert log_in(PASSWORD, forwarded_for=HOME).status_code == LOCKED


def test_behind_a_proxy_only_the_address_that_it_added_counts(behind_a_proxy):
    use_up_tries(forwarded_for=f"{HOME}, {AWAY}")
    assert log_in(PASSWORD, forwarded_for=f"192.0.2.99, {AWAY}").status_code == LOCKED
    assert log_in(PASSWORD, forwarded_for=HOME).status_code == IN


def test_behind_two_proxies_the_address_that_the_outer_one_added_counts(settings):
    adopt(settings, ["IPWARE"], DIBS_PROXIES="2")
    use_up_tries(forwarded_for=f"{AWAY}:50123, 10.0.0.1")
    assert log_in(PASSWORD, forwarded_for=f"{HOME}, {AWAY}, 10.0.0.2").status_code == LOCKED
    assert log_in(PASSWORD, forwarded_for=f"{HOME}, 10.0.0.1").status_code == IN


def test_forwarded_values_that_are_no_address_share_one_count(behind_a_proxy):
    use_up_tries(forwarded_for="unknown")
    assert log_in(PASSWORD, forwarded_for="hidden").status_code == LOCKED
