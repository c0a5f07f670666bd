"""Times the console's pages over a long history, through the production server."""

import secrets
import statistics
import tempfile
import time
from contextlib import ExitStack
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from config.rehearsal.deployment import Deployment
from config.rehearsal.postgres import Postgres
from tests.benchmarks.history import FIRST_UPDATE_ID, FIRST_USER_ID, ago, counting, fill

ROWS = 1_000_000
TRIES = 3
UPDATES = "bot/seenupdate/"
MESSAGES = "bot/message/"
BROADCAST = """
from bot.broadcasts.models import Broadcast
Broadcast.objects.create(
    key="big", text="Hello", params={"text": "Hello"}, state="running", all_queued=True
)
"""
# Filters that match nearly everything, few rows and none: each tempts a planner differently.
PAGES = [
    "",
    UPDATES,
    f"{UPDATES}?p=200",
    *(f"{UPDATES}?state__exact={state}" for state in ("handled", "ignored", "failed")),
    *(f"{UPDATES}?kind={kind}" for kind in ("message", "pre_checkout_query")),
    f"{UPDATES}?kind=my_chat_member&state__exact=handled",
    f"{UPDATES}?redelivered=yes",
    f"{UPDATES}?q={FIRST_UPDATE_ID + 5}",
    f"{UPDATES}?q={FIRST_USER_ID + 5}&state__exact=handled",
    MESSAGES,
    f"{MESSAGES}?p=200",
    *(f"{MESSAGES}?state__exact={state}" for state in ("sent", "queued", "failed", "unknown")),
    f"{MESSAGES}?state__exact=sent&p=200",
    *(f"{MESSAGES}?kind__exact={kind}" for kind in ("reply", "news", "broadcast", "refund")),
    *(f"{MESSAGES}?state__exact=sent&kind__exact={kind}" for kind in ("reply", "refund")),
    f"{MESSAGES}?q={FIRST_USER_ID + 5}",
    f"{MESSAGES}?q={FIRST_USER_ID + 5}&state__exact=sent",
    f"{MESSAGES}?broadcast=1&state__exact=queued",
    "bot/broadcast/",
    "bot/broadcast/1/change/",
    "bot/post/",
    "pools/pool/",
    "pools/pool/1/change/",
    "pools/holder/",
    *(f"pools/holder/?q={query}" for query in ("Keller+1999", "nobody", "%40nobody")),
    "pools/holder/5/change/",
    "pools/claim/",
    "pools/claim/?state__exact=waiting",
    "pools/code/",
    "pools/payment/",
    "pools/event/",
]


def fill_pool(deployment, people):
    """One pool in which each of the history's people has a slot."""
    deployment.run("createpool", "big", "--capacity", people, check=True)
    then = ago(deployment, f"{people} - i")
    for table, columns, values in [
        (
            "holder",
            "key, name, username, language, app_language, banned, created_at",
            f"'tg:' || ({FIRST_USER_ID} + i), 'Maria Keller ' || i, 'user' || i, "
            f"'', 'en', FALSE, {then}",
        ),
        (
            "claim",
            "pool_id, holder_id, state, rank, price_stars, extensions, claimed_at",
            f"1, i, 'granted', 0, 0, 0, {then}",
        ),
        (
            "event",
            "pool_id, holder_id, claim_id, kind, reason, actor, capacity_change, taken_change, at",
            f"1, i, i, 'granted', '', 'holder', 0, 1, {then}",
        ),
    ]:
        rows = f"{counting(people)} SELECT {values} FROM n"
        deployment.sql(f"INSERT INTO pools_{table} ({columns}) {rows}")
    deployment.sql("UPDATE pools_pool SET remaining = 0")


def queue_broadcast(deployment, recipients):
    """The home page has most to add up while a large broadcast waits."""
    now = ago(deployment, 0)
    deployment.run("shell", "-c", BROADCAST, check=True)
    deployment.sql(
        f"""
        INSERT INTO bot_message (chat_id, kind, priority, state, params, broadcast_id,
                                 attempt_number, error, needs_pointer, created_at, due_at,
                                 drawn_for, bot_id)
        {counting(recipients)}
        SELECT {FIRST_USER_ID} + i, 'broadcast', 2, 'queued', '{{}}', 1, 0, '', FALSE, {now}, {now},
               '', 0
        FROM n
        """
    )


def log_in(deployment):
    """Returns a function that fetches a page of the admin."""
    password = deployment.env["DJANGO_SUPERUSER_PASSWORD"] = secrets.token_urlsafe()
    deployment.run(
        "createsuperuser", "--noinput", "--username=timer", "--email=timer@example.com", check=True
    )
    admin = f"{deployment.serve().url}/admin/"
    cookies = CookieJar()
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies))
    browser.open(f"{admin}login/").close()
    (token,) = (cookie.value for cookie in cookies)
    form = {"username": "timer", "password": password, "csrfmiddlewaretoken": token}
    browser.open(f"{admin}login/", urlencode(form).encode()).close()

    def fetch(page):
        with browser.open(admin + page) as response:
            response.read()
            # A lost login, or a filter that the admin does not know, is a quick redirect.
            assert response.url == admin + page, response.url

    return fetch


def median_seconds(fetch, page):
    times = []
    for _ in range(TRIES):
        started = time.perf_counter()
        fetch(page)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(database, rows):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dibs-console-")))
        url = stack.enter_context(Postgres()).create_database() if database != "sqlite" else None
        deployment = stack.enter_context(Deployment(folder, url))
        deployment.run("migrate", check=True)
        fill_pool(deployment, rows // 5)
        fill(deployment, rows)
        queue_broadcast(deployment, rows // 10)
        fetch = log_in(deployment)
        return {page: median_seconds(fetch, page) for page in PAGES}


def pages(rig, rounds):
    for database in ("postgresql", "sqlite"):
        times = measure(database, ROWS)
        print(f"The admin on {database}: home page {times['']:.2f} s. Slowest of {len(times)}:")
        for page in sorted(times, key=times.get)[:-5:-1]:
            print(f"  {times[page]:.2f} s  /admin/{page}")
