import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

# A process has eight connections, and the test's own thread keeps one.
THREADS = 7


@pytest.fixture
def race(transactional_db):
    """Runs calls on threads that start together, and returns their results in order."""

    def run(*calls):
        threads = min(THREADS, len(calls))
        start = threading.Barrier(threads, timeout=30)

        def work(share):
            try:
                connection.ensure_connection()
                start.wait()
                return [call() for call in calls[share::threads]]
            finally:
                connection.close()

        with ThreadPoolExecutor(threads) as executor:
            shares = list(executor.map(work, range(threads)))
        return [shares[index % threads][index // threads] for index in range(len(calls))]

    return run
