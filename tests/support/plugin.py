"""The rule that CI skips nothing, and the fixtures for Redis and Chromium."""

import shutil
from urllib.parse import urlsplit

import pytest
from django.db import connections

from tests.support.servers import UNDER_CI, Redis, require

pytest_plugins = [
    "tests.support.runs",
    "tests.support.databases",
    "tests.support.deployment",
    "tests.support.every_call",
    "tests.support.forking",
]

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    # Chromium's own requests, and redirects, do not pass through a page's routes.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
]
# Enough of a process's log to hold a traceback.
LOG_TAIL_CHARACTERS = 6000


def fail_skip_under_ci(report):
    if UNDER_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped under CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_under_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (deployment := getattr(item, "funcargs", {}).get("deployment")):
        for process in deployment.processes:
            report.sections.append((process.log.name, process.output[-LOG_TAIL_CHARACTERS:]))
    return fail_skip_under_ci(report)


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server


def chromium():
    # The shell is the same engine without a browser's windows and services, at half the cost.
    shell = shutil.which("chromium-headless-shell")
    return shell or require("chromium", "apt install chromium-headless-shell")


@pytest.fixture
def browser(monkeypatch):
    """Chromium, for one test.

    Playwright keeps an event loop running in the test's thread. In a wider scope, that loop would
    break every later test that uses Django's database or `asyncio.run`.
    """
    from playwright.sync_api import sync_playwright

    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=CHROMIUM_FLAGS)
        # Under a running loop Django opens separate connections, out of reach once it has ended.
        connections.close_all()


@pytest.fixture
def page(browser):
    context = browser.new_context()
    context.route(lambda url: urlsplit(url).hostname not in LOOPBACK_HOSTS, lambda r: r.abort())
    yield context.new_page()
    context.close()


@pytest.fixture(autouse=True)
def clicks_wait_for_the_page(request, monkeypatch):
    """Playwright goes on once the next page has begun, when it may lack its styles and scripts."""
    if "browser" not in request.fixturenames:
        return
    from playwright.sync_api import Locator

    def then_load(act):
        def acting(locator, *arguments, **options):
            act(locator, *arguments, **options)
            locator.page.wait_for_load_state()

        return acting

    for name in ("click", "dblclick"):
        monkeypatch.setattr(Locator, name, then_load(getattr(Locator, name)))
