from pools.feed import reading
from pools.webhooks.courier import Courier


def deliver():
    """Be a worker until nothing more is due."""
    courier = Courier()
    try:
        courier.step()
        while courier.in_flight:
            courier.wait_for_calls(20)
            courier.step()
    finally:
        courier.close()


def follow(cursor=0, limit=1000):
    """The feed's events from this cursor to the end, and the cursor there."""
    events = []
    while True:
        page = reading.read(cursor, limit)
        events, cursor = events + page.results, page.cursor
        if not page.has_more:
            return events, cursor
