"""What operators do, as it reaches people in Telegram."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from bot.models import Message, SeenUpdate
from pools.actions import erasing, running
from pools.codes import importing
from pools.models import Claim
from pools.operating import release
from tests.config.accounts import logged_in
from tests.pools.admin.pages import operate
from tests.pools.rig import ACTOR, counts, fresh, holder, make_pool


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()


def texts(person):
    return " ".join(message.get("text", "") for message in person.messages)


@pytest.mark.parametrize("blocked", [False, True])
def test_a_replaced_code_is_collected_only_once_its_holder_can_be_told(dibs, telegram, blocked):
    make_pool(codes=["OLD-1", "NEW-2"])
    dibs.say(ann := telegram.person(1), "/claim drop")
    if blocked:
        block = ann.block(deliver=False)
        # Within one second, a message beats a block.
        block["my_chat_member"]["date"] += 1
        dibs.post(block)
    claim = Claim.objects.get()
    said = operate(logged_in("ada", "Operator"), claim, "replace_code", code_id=claim.code_id)
    dibs.drain()
    assert ("cannot write to them" in said, fresh(claim).collected_at is None) == (blocked, blocked)
    assert ("NEW-2" in texts(ann)) != blocked


def test_granting_and_calling_off_by_command(dibs, telegram):
    make_pool(2, paused=True)
    dibs.say(ann := telegram.person(1), "/start")
    assert "cannot write" not in run("grant", "drop", "tg:1")
    assert "cannot write" in run("grant", "drop", "tg:2")
    with pytest.raises(CommandError, match="holder: Write a Telegram user as tg:"):
        run("grant", "drop", "tg:@ann")
    assert run("calloff", "drop") == "The pool is called off. Claims ended: 2.\n"
    run("calloff", "drop")
    dibs.drain()
    assert texts(ann).count("called off") == 1


def test_restocking_by_command(dibs, telegram, tmp_path):
    pool = make_pool(codes=["A-1"])
    dibs.say(telegram.person(1), "/claim drop")
    (file := tmp_path / "codes.txt").write_text("A-1\nB-2\n")
    with pytest.raises(CommandError, match="is a retired code of drop"):
        run("restock", "drop", file)
    release(Claim.objects.get(), ACTOR)
    assert run("restock", "drop", file).startswith("1 restocked, 1 not retired")
    assert counts(pool) == (1, 1)


def test_importcodes_first_ends_the_import_that_it_repeats(dibs, tmp_path):
    pool = make_pool(0)
    importing.start(pool, ["A-1", "B-2"], "command")
    (file := tmp_path / "codes.txt").write_text("A-1\nB-2\n")
    assert run("importcodes", "drop", file).startswith("0 added, 2 duplicate")
    assert counts(pool) == (2, 2)


def test_an_erasure_that_is_left_half_done_is_ended_by_a_worker(dibs, telegram, monkeypatch):
    monkeypatch.setattr(erasing, "ROWS_A_STEP", 3)
    for number, text in [(1, "/help"), (1, "/mine"), (2, "/help")]:
        dibs.say(telegram.person(number), text)
    action = erasing.start(holder(1), ACTOR)
    assert running.step(action) and holder(1).is_erased
    assert Message.objects.filter(chat_id=1).exclude(params={}).exists()
    dibs.sweep()
    assert set(Message.objects.exclude(params={}).values_list("chat_id", flat=True)) == {2}
    assert set(SeenUpdate.objects.exclude(payload="").values_list("user_id", flat=True)) == {2}
    assert run("erase", "tg:2") == "Their personal data is erased.\n"
    assert not SeenUpdate.objects.exclude(payload="").exists()
    with pytest.raises(CommandError, match="no holder tg:3"):
        run("erase", "tg:3")
