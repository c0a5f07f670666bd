import pytest
from django.db import connection

from pools.draws import running
from tests.draws.rules.rig import use_beacon


@pytest.fixture
def beacon(settings, telegram, monkeypatch):
    # However slow the machine, one turn of a worker takes a small draw as far as it can go.
    monkeypatch.setattr(running, "SPELL_SECONDS", 600)
    return use_beacon(settings, telegram)


@pytest.fixture
def members(db, monkeypatch):
    """Answers by person. Anybody else is a member."""
    answers, depth = {}, len(connection.atomic_blocks)

    def check(pool, holders):
        assert len(connection.atomic_blocks) == depth
        known = answers if pool.required_chats else {}
        return [known.get(holder.telegram_id, True) for holder in holders]

    monkeypatch.setattr("bot.gateway.still_members", check)
    return answers
