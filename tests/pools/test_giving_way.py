import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest

from pools.kit import giving_way as module
from pools.kit import rush
from pools.kit.giving_way import PIECES_A_BLOCK, giving_way

LINES = [f"{number}\n" for number in range(2 * PIECES_A_BLOCK + 1)]


@pytest.fixture
def clock(monkeypatch):
    """Each block takes a quarter of a second."""
    clock = SimpleNamespace(now=100.0, rests=[], thread_time=count(step=0.25).__next__)
    clock.monotonic, clock.sleep = lambda: clock.now, clock.rests.append
    monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(rush, "time", clock)
    monkeypatch.setattr(rush, "_crowded_until", 0.0)
    return clock


def test_a_download_is_whole_and_rests_only_during_a_rush(clock):
    blocks = giving_way(LINES)
    text = next(blocks)
    assert clock.rests == []
    rush.note_crowd()
    text += next(blocks)
    assert clock.rests == [2.25]
    clock.now += rush.REMEMBER_SECONDS
    assert (text + "".join(blocks), len(clock.rests)) == ("".join(LINES), 1)


def test_downloads_work_one_at_a_time():
    working, crowds = set(), []

    def pieces(name):
        for _ in range(5):
            working.add(name)
            time.sleep(0.005)
            crowds.append(len(working))
            working.remove(name)
            yield name

    with ThreadPoolExecutor(4) as threads:
        texts = list(threads.map(lambda name: "".join(giving_way(pieces(name))), "abcd"))
    assert (texts, set(crowds)) == ([name * 5 for name in "abcd"], {1})


def test_a_slow_reader_or_a_failure_keeps_no_turn():
    unread = giving_way(LINES)
    next(unread)
    with pytest.raises(ZeroDivisionError):
        next(giving_way(str(1 / n) for n in [0]))
    assert not module._turn.locked()


def test_a_download_that_is_stuck_stops_no_other(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.01)
    is_stuck, may_go_on = threading.Event(), threading.Event()

    def stuck():
        is_stuck.set()
        yield str(may_go_on.wait(30))

    with ThreadPoolExecutor(1) as threads:
        first = threads.submit(list, giving_way(stuck()))
        assert is_stuck.wait(30)
        assert list(giving_way("ab")) == ["ab"]
        may_go_on.set()
        assert first.result() == ["True"]
