"""The export of everything that is held about one person."""

import io
import json
import re
import subprocess
import sys

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from bot.beside.models import Forward
from pools import operating, personal
from pools.lifecycle import create_pool
from pools.models import Code, Holder
from tests.config.accounts import logged_in, read
from tests.pools.api.caller import Caller, error_of

ANN, BOB = 7_100_200_301, 7_100_200_302
# Columns that hold a Telegram id or a holder's key with no foreign key to say so.
PERSON_COLUMN = re.compile(r"(user|chat|telegram|holder|person)_(id|key)$|^(holder|person)$|_for$")
# Tables that lead to a person and hold nothing about one.
NOT_ABOUT_THEM = {
    "bot.Broadcast": "The operator's text. A person's copy of it is a message.",
    "bot.KnownChat": "Its chat is a channel or a group.",
    "bot.SponsorLink": "Its chat is a sponsor's channel or group.",
    "pools.Batch": "The ids of the rows that a long action has yet to reach.",
}


def refers_to_a_person(model, passed=()):
    return model is Holder or any(
        refers_to_a_person(field.related_model, (*passed, model))
        if field.is_relation
        else PERSON_COLUMN.search(field.name)
        for field in model._meta.get_fields()
        if field.concrete and field.related_model not in passed
    )


def ours():
    return [m for m in apps.get_models() if m._meta.app_label in ("bot", "config", "pools")]


def exported(key):
    call_command("exportperson", key, stdout=(out := io.StringIO()))
    return json.loads(out.getvalue())


@pytest.fixture
def history(dibs, telegram):
    """Ann has a code, and Bob the next."""
    create_pool("keys", "test", codes=["ANN-CODE", "BOB-CODE", "SPARE"])
    for number, name in ((ANN, "Жанна"), (BOB, "Bobby")):
        person = telegram.person(number, first_name=name)
        dibs.say(person, "/start")
        dibs.say(person, "/claim keys")
        Caller("shop").claim(f"tg:{number}", "keys", once="order")
    return Holder.objects.get(key=f"tg:{ANN}")


@pytest.mark.once
def test_every_table_that_refers_to_a_person_is_exported():
    referring = {model._meta.label for model in ours() if refers_to_a_person(model)}
    sections = {section.model._meta.label for section in personal.SECTIONS.values()}
    assert referring - sections == set(NOT_ABOUT_THEM)


@pytest.mark.both
def test_every_row_that_mentions_them_is_exported_and_nobody_elses(history):
    held = exported(history.key)
    given = {
        (section.model, row[section.model._meta.pk.name])
        for name, section in personal.SECTIONS.items()
        for row in held[name]
    }
    mentions = {
        (model, row[model._meta.pk.attname])
        for model in ours()
        for row in model._default_manager.values()
        if re.search(f"{ANN}|Жанна", str(row)) or row.get("holder_id") == history.pk
    }
    assert len({model for model, _ in mentions}) >= 8
    assert mentions <= given
    assert not re.search(f"{BOB}|Bobby|BOB-CODE|SPARE", str(held))
    (claim,) = held["claims"]
    assert (held["person"][0]["name"], claim["pool"], claim["code"]) == (
        "Жанна",
        "keys",
        "ANN-CODE",
    )


def test_after_an_erasure_it_shows_what_is_left(history):
    operating.erase(history, "test")
    held = exported(history.key)
    assert "Жанна" not in str(held)
    assert [action["kind"] for action in held["long_actions"]] == ["erasure"]


def test_an_exported_code_is_never_given_again(db):
    pool = create_pool("keys", "test", codes=["A-1", "A-2"])
    claim = operating.grant(pool, "tg:7", "test")
    assert not claim.collected_at
    assert exported("tg:7")["claims"][0]["code"] == "A-1"
    operating.release(claim, "test")
    assert Code.objects.get(value="A-1").state == Code.State.RETIRED


@pytest.mark.both
def test_someone_who_only_wrote_to_the_other_bot_is_found(db):
    body = '{"text": "Привет"}'
    when = {"expires_at": "2037-01-01T00:00Z"}
    Forward.objects.create(update_id=1, user_id=7, lane=7, body=body.encode(), **when)
    held = exported("tg:7")
    assert (held["person"], held["forwarded_updates"][0]["body"]) == ([], body)
    for key in ("tg:8", "shop-7"):
        with pytest.raises(CommandError, match=f"Nothing is held about {key}"):
            exported(key)


@pytest.mark.once
def test_an_export_is_utf_8_in_any_locale(deployment):
    deployment.run("createpool", "seats", "--capacity=1", check=True)
    deployment.run("grant", "seats", "tg:7", check=True)
    deployment.sql("UPDATE pools_holder SET name = 'Жанна'")
    deployment.env["PYTHONIOENCODING"] = "ascii"
    cold = [sys.executable, "-m", "config", "exportperson", "tg:7"]
    printed = subprocess.run(cold, env=deployment.env, capture_output=True, check=True).stdout
    assert json.loads(printed)["person"][0]["name"] == "Жанна"


def test_the_admin_gives_it_to_whoever_may_see_codes_and_notes_that(history):
    page = f"/admin/pools/holder/{history.pk}/"
    olga, vera = logged_in("olga", "Operator"), logged_in("vera", "Viewer")
    assert f"{page}export/" not in read(vera, f"{page}change/")
    assert vera.get(f"{page}export/").status_code == 403
    assert f"{page}export/" in read(olga, f"{page}change/")
    download = olga.get(f"{page}export/")
    assert download["Content-Disposition"] == f'attachment; filename="person-{history.pk}.json"'
    assert download.json()["claims"][0]["code"] == "ANN-CODE"
    (entry,) = exported(history.key)["admin_history"]
    assert entry["change_message"] == "Exported their data."


def test_the_api_gives_it_for_any_key_of_a_holder_but_not_to_a_reader(db):
    api = Caller("shop")
    api.create("keys", codes=["A-1", "A-2"])
    for holder in ("shop/é 1", "shop/é 12"):
        api.claim(holder, "keys", once=str(len(holder)))
    route = "holders/shop%2F%C3%A9%201/export/"
    held = api.get(route).json()
    assert ([claim["code"] for claim in held["claims"]], len(held["api_answers"])) == (["A-1"], 1)
    error_of(Caller("dashboard", read_only=True).get(route), 403, "read_only")
    error_of(api.get("holders/nobody/export/"), 404, "not_found")
    assert api.get("holders/tg:07/export/").status_code == 400
