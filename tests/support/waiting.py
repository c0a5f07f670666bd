import time

from django.db import connection

from config.rehearsal.processes import POLL_SECONDS

# A costly condition is asked less often, or it would starve the processes that it waits for.
REST_PER_SECOND_OF_ASKING = 4
LONGEST_REST_SECONDS = 0.25
# The server is shared, and a wait for a row's lock does not itself name a database.
WAITERS = """
    SELECT 1 FROM pg_locks waiting JOIN pg_locks held USING (pid)
    JOIN pg_database ON pg_database.oid = held.database
    WHERE NOT waiting.granted AND datname = current_database()
"""


def wait_until(condition, timeout=30):
    """Calls `condition` until it gives a truthy value, and returns that value."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        asked_at = time.monotonic()
        if value := condition():
            return value
        if asked_at > deadline:
            raise AssertionError(f"The condition still gave {value!r} after {timeout} s.")
        rest = (time.monotonic() - asked_at) * REST_PER_SECOND_OF_ASKING
        time.sleep(min(max(rest, POLL_SECONDS), LONGEST_REST_SECONDS))


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute(WAITERS)
        return bool(cursor.fetchone())
