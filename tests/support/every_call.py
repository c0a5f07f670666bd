"""Checks every call that any sandbox receives against aiogram's classes of methods.

That covers the sandboxes of the test's own process, and those inside `up` and `rehearse`.
"""

import json

import pytest

from bot.sandbox.calls import CallLog
from tests.support.conformance import check_call


@pytest.fixture(scope="session")
def calls_of_forks(tmp_path_factory):
    """The file to which `forkserver` has a command's own sandbox write its calls."""
    (file := tmp_path_factory.mktemp("calls") / "calls.jsonl").touch()
    return file


@pytest.fixture(scope="session", autouse=True)
def unchecked_calls():
    """It lasts the session, so that it also has the calls of a module's or a class's fixtures."""
    calls, add = [], CallLog.add

    def add_and_note(log, call):
        add(log, call)
        calls.append((call.method, call.params, call.refusal))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CallLog, "add", add_and_note)
        yield calls


@pytest.fixture(autouse=True)
def every_call_conforms(unchecked_calls, calls_of_forks):
    yield
    calls = unchecked_calls.copy()
    unchecked_calls.clear()
    if lines := calls_of_forks.read_text().splitlines():
        calls += map(json.loads, lines)
        calls_of_forks.write_text("")
    for method, params, refusal in calls:
        # A sender that is killed can leave half a request.
        if "can't parse parameters" not in refusal:
            check_call(method, params)
