import pytest
from django.test import Client

from tests.config.accounts import PASSWORD, account
from tests.hosts.rig import adopt, derived

pytestmark = pytest.mark.django_db

WEB = ["HOSTS", "CSRF_", "SESSION_", "SECURE_", "PUBLIC_URL"]
PUBLIC = "https://dibs.example.com"
OTHERS = ["192.168.1.20:8000", "web:8000", "my-dibs.platform.example", "[fd00::1]:8000"]


def log_in(host, origin, **headers):
    """As a browser does, with the cookie and the Origin that Django checks."""
    browser = Client(enforce_csrf_checks=True, headers={"Host": host, **headers})
    token = browser.get("/admin/login/").cookies["csrftoken"].value
    form = {"username": "ann", "password": PASSWORD, "csrfmiddlewaretoken": token}
    return browser.post("/admin/login/", form, headers={"Origin": origin})


@pytest.mark.parametrize("host", OTHERS)
def test_health_answers_and_the_admin_says_what_to_list(client, settings, host, caplog):
    assert client.get("/healthz", headers={"Host": host}).text == "ok\n"
    refusal = client.get("/admin/login/", headers={"Host": host})
    assert refusal.status_code == 400
    assert f"{host.removesuffix(':8000')}." in refusal.text and "DIBS_ALLOWED_HOSTS" in refusal.text
    assert "Traceback" not in caplog.text

    adopt(settings, WEB, DIBS_ALLOWED_HOSTS=host)
    assert client.get("/admin/login/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["dibs_web_1:8000", "<b>", ""])
def test_a_host_that_is_no_name_is_not_repeated(client, host):
    assert client.get("/healthz", headers={"Host": host}).status_code == 200
    refusal = client.get("/admin/", headers={"Host": host})
    assert (refusal.status_code, refusal.text.startswith("The Host header")) == (400, True)


@pytest.mark.parametrize(
    ("typed", "hosts"),
    [
        (" Web:8000 , 192.168.1.20,", ["web", "192.168.1.20"]),
        ("https://a.example.com/ http://b.example.com:80", ["a.example.com", "b.example.com"]),
        ("*.example.com,.example.org,*", [".example.com", ".example.org", "*"]),
    ],
)
def test_hosts_are_read_as_people_type_them(typed, hosts):
    assert derived(DIBS_ALLOWED_HOSTS=typed)["FURTHER_HOSTS"] == hosts


def test_only_a_listed_host_over_http_gets_cookies_that_are_not_secure(settings):
    account("ann", "Operator")
    adopt(settings, WEB, PUBLIC_URL=PUBLIC, DIBS_ALLOWED_HOSTS="web")

    def is_secure(*where, **headers):
        return bool(log_in(*where, **headers).cookies["sessionid"]["secure"])

    assert not is_secure("web:8000", "http://web:8000")
    assert is_secure("web", "https://web", **{"X-Forwarded-Proto": "https"})
    assert is_secure("dibs.example.com", PUBLIC)


def test_a_platform_that_ends_tls_needs_only_its_name_and_no_neighbour_is_trusted(settings):
    account("ann", "Operator")
    adopt(settings, WEB, DIBS_ALLOWED_HOSTS="my.platform.example,.platform.example")
    assert log_in("my.platform.example", "https://my.platform.example").status_code == 302
    assert log_in("my.platform.example", "https://their.platform.example").status_code == 403
