import time

from config.rehearsal.processes import POLL_SECONDS


def wait_until(condition, timeout=30):
    """Calls `condition` until it gives a truthy value, and returns that value."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"The condition still gave {value!r} after {timeout} s.")
        time.sleep(POLL_SECONDS)
    return value
