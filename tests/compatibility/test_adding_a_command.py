"""The steps by which the release's manual added `/count`, with the imports that it had."""

import shutil

import pytest
from bot.handlers.dispatch import HANDLERS
from bot.handlers.turns import Response, Turn

from bot import wording
from bot.registration import register_menu
from tests.pools.rig import make_pool
from tests.support.driver import buttons

WORDS = "You have <b>{{ slots }}</b> slot{{ slots|pluralize }}.\n"


def count(turn: Turn) -> Response:
    slots = turn.holder.claims.filter(state="granted").count()
    return turn.say("count", "count", slots=slots)


@pytest.fixture
def templates(settings, tmp_path, monkeypatch):
    folder = shutil.copytree(settings.BASE_DIR / "templates/bot", tmp_path / "templates/bot")
    settings.BASE_DIR = tmp_path
    (folder / "count.html").write_text(WORDS)
    monkeypatch.setitem(HANDLERS, "/count", count)
    wording._engine.cache_clear()
    yield folder
    wording._engine.cache_clear()


def test_count(dibs, templates):
    person = dibs.telegram.person(7)
    (reply,) = dibs.say(person, "/count")
    assert reply["text"] == "You have 0 slots."
    make_pool()
    dibs.say(person, "/claim drop")
    (reply,) = dibs.say(person, "/count")
    assert (reply["text"], reply["entities"][0]["type"]) == ("You have 1 slot.", "bold")


def test_its_line_joins_the_menu(dibs, templates):
    with (templates / "menu.html").open("a") as menu:
        menu.write("count How many slots you have\n")
    register_menu()
    commands = {entry["command"]: entry["description"] for entry in dibs.telegram.commands}
    assert commands["count"] == "How many slots you have"
    assert "mine" in commands


def test_a_template_escapes_values_and_adds_buttons(templates):
    (templates / "hello.html").write_text('Hi {{ name }}\n<button data="claim:drop">Go</button>\n')
    params = wording.render("hello", name="<b>Ann</b>").params()
    assert (params["text"], buttons(params)) == ("Hi <b>Ann</b>", {"Go": "claim:drop"})
