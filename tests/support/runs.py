"""Which tests run on which database, and in what order.

`make test` runs the suite on PostgreSQL, and then on SQLite what differs there.
"""

import gc

import pytest
from django.conf import settings

from config.rehearsal.postgres import HOW_TO_INSTALL, find_binaries
from tests.support.servers import UNDER_CI

MARKERS = {
    "postgresql": "needs PostgreSQL",
    "sqlite": "needs SQLite",
    "both": "differs between the databases, so it runs on each",
    "once": "runs on one database, although its module or its fixtures ask for both",
    "long": "is slow, so only `make test-all` runs it",
}
# Tests with these start processes, and take seconds where others take milliseconds.
SLOW_FIXTURES = {"deployment", "rehearsed", "operator", "browser"}
# Most tests in these folders read pages and chats, which takes a third less time on SQLite.
QUICKER_ON_SQLITE = (
    *("tests/broadcasts/", "tests/config/", "tests/drafts/", "tests/draws/chat/", "tests/events/"),
    *("tests/operators/", "tests/pools/admin/", "tests/posts/", "tests/questions/"),
)


def pytest_addoption(parser):
    parser.addoption(
        "--split",
        action="store_true",
        help="on SQLite, leave out what the PostgreSQL run covers, if PostgreSQL is installed",
    )
    parser.addoption(
        "--quick",
        action="store_true",
        help="leave out the long tests, and with --split the repeats of slow ones on SQLite",
    )


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart():
    if settings.TEST_DATABASE == "postgresql" and not find_binaries():
        pytest.exit(f"The PostgreSQL run is skipped. {HOW_TO_INSTALL}", returncode=int(UNDER_CI))


def pytest_report_header():
    return f"database: {settings.TEST_DATABASE}"


def differs_on_sqlite(item):
    """A test that really commits meets the database's locks, which are nothing alike."""
    if item.get_closest_marker("sqlite"):
        return True
    commits = "transactional_db" in item.fixturenames and "browser" not in item.fixturenames
    return bool(commits or item.get_closest_marker("both")) and not item.get_closest_marker("once")


def is_quicker_on_sqlite(item):
    is_marked = any(map(item.get_closest_marker, ("postgresql", "sqlite", "both", "once")))
    is_plain = not (is_marked or is_slow(item) or "transactional_db" in item.fixturenames)
    return is_plain and item.nodeid.startswith(QUICKER_ON_SQLITE)


def belongs(item, database, split, quick):
    if quick and split and is_quicker_on_sqlite(item):
        return database == "sqlite"
    if database == "postgresql":
        return not item.get_closest_marker("sqlite")
    return not item.get_closest_marker("postgresql") and (not split or differs_on_sqlite(item))


def takes_too_long(item, database, split):
    is_repeat = split and database == "sqlite" and not item.get_closest_marker("sqlite")
    return item.get_closest_marker("long") or (is_repeat and is_slow(item))


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    split, quick = config.getoption("split") and find_binaries(), config.getoption("quick")
    kept, dropped = [], []
    for item in items:
        run = (item, settings.TEST_DATABASE, split)
        wanted = belongs(*run, quick) and not (quick and takes_too_long(*run))
        (kept if wanted else dropped).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=dropped)
    yield
    if hasattr(config, "workerinput"):
        # Files are handed out in this order, so that no long one is left for the end.
        slow = {item.path for item in items if is_slow(item)}
        items.sort(key=lambda item: item.path not in slow)


def is_slow(item):
    return item.path.parent.name == "faults" or SLOW_FIXTURES.intersection(item.fixturenames)


def pytest_collection_finish():
    # What has been imported lasts the whole run, so the collector need not walk it again.
    gc.freeze()
