"""After an erasure, no column of any table has the person's name or words."""

import io
import json
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import models
from django.utils import timezone

from bot.beside.models import Forward
from bot.conversations.writing import write_to
from bot.drafts.models import Draft
from bot.models import SeenUpdate
from bot.quotes import without_quotes
from bot.telegram.markup import Text
from bot.telegram.updates import parse_update
from pools import operating, personal
from pools.approvals import deciding
from pools.door.checkins import check_in
from pools.lifecycle import create_pool
from pools.models import Claim, Holder
from pools.models.questions import from_lines
from pools.posts.designs import change_design
from tests.config.accounts import logged_in
from tests.lineups.rig import lineup_of
from tests.operators.test_from_telegram import invitation
from tests.pools.admin.pages import operate
from tests.pools.api.caller import Caller
from tests.webhooks.rig import deliver

ID, GROUP = 7_100_200_301, -1001
KEY, NAME, USERNAME = f"tg:{ID}", "Жанна Zorvath", "zq_handle"
# Everything that the person says, or that is said of them, has the word Quux in it.
THEIRS = ("Жанна", json.dumps("Жанна")[1:-1], "Zorvath", USERNAME, "Quux")
# The free-text columns of tables about people that an erasure leaves, and why it may.
KEPT = {
    "They stop a second slot or a second credit.": "Holder.key Payment.charge_id Message.key "
    "Receipt.reference Claim.reference PersonalLink.token StoredAnswer.idempotency_key "
    "StoredAnswer.fingerprint",
    "They are Dibs's, Telegram's or an operator's words.": "Event.reason Event.actor "
    "Payment.currency Claim.price Receipt.price LongAction.actor LongAction.tally "
    "LongAction.refusal LongAction.error LogEntry.object_id LogEntry.object_repr "
    "LogEntry.change_message DeliveryAttempt.error SeenUpdate.kind SeenUpdate.outcome "
    "Message.left_out Message.drawn_for Message.error Attempt.error Decision.actor Forward.kind "
    "Forward.error AnswerMark.question AnswerMark.presses Post.obstacle Post.edit_refusal "
    "Post.given_up_by Post.created_by",
    "Only their personal fields are emptied.": "StoredAnswer.body",
}
TEXT = (models.CharField, models.TextField, models.JSONField, models.BinaryField)


def places_naming_them():
    found = set()
    for model in apps.get_models(include_auto_created=True):
        for row in model._default_manager.values():
            if model is Session:
                row["session_data"] = Session(**row).get_decoded()
            for column, value in row.items():
                is_binary = isinstance(value, bytes | memoryview)
                text = bytes(value).decode(errors="replace") if is_binary else str(value)
                if any(word.casefold() in text.casefold() for word in THEIRS):
                    found.add(f"{model.__name__}.{column}")
    return found


def erase(dibs):
    operating.erase(Holder.objects.get(key=KEY), "test")
    dibs.drain()


@pytest.fixture
def zhanna(telegram):
    telegram.add_chat(GROUP, type="supergroup")
    return telegram.person(ID, NAME, USERNAME)


@pytest.fixture
def history(dibs, telegram, gift, other, listen, zhanna, bob, settings, time_machine):
    """She has used every feature, and others have quoted her."""
    api, olga = Caller("shop"), logged_in("olga", "Operator")
    listen(lambda call: (500, {}, f"No such customer: {NAME}".encode()))
    forwarding, settings.DIBS_FORWARD_URL = settings.DIBS_FORWARD_URL, ""

    soon = timezone.now() + timedelta(hours=1)
    times = {"starts_at": soon, "ends_at": soon + timedelta(days=2), "daily_entry": True}
    questions, welcome = from_lines(["Any diet?"]), "Welcome, {name}!"
    meetup = create_pool(
        "meetup", "test", capacity=9, questions=questions, win_message=welcome, **times
    )
    change_design(meetup, "test", lists_guests=True)
    call_command("announce", "meetup", f"--chat={GROUP}", stdout=io.StringIO())
    link = api.post("pools/meetup/links/", {"ref": "Quux-17", "source": "quux"}, once="link")
    dibs.say(zhanna, f"/start {link.json()['start']}")
    dibs.say(zhanna, "No Quux, please", reply_to=zhanna.messages[-1])
    assert api.claim(KEY, "meetup", once="again").json()["answers"]
    check_in(Claim.objects.get(pool=meetup), "test")
    dibs.say(zhanna, "/mine")
    gift.wait(6)
    (post,) = telegram.messages(GROUP)
    assert NAME in post["text"]
    dibs.press(bob, "claim:meetup", post)
    hers = zhanna.say("Quux is coming", GROUP, deliver=False)
    dibs.post(hers)
    dibs.say(bob, "/mine", chat_id=GROUP, reply_to=hers["message"])
    dibs.post(bob.forward(hers["message"], deliver=False))

    lineup_of("talks", "ab")
    asked = {"holder": KEY, "hold_seconds": 600, "metadata": {"order": "Quux"}}
    assert api.post("pools/a/claims/", asked, once="hold").status_code == 201
    create_pool("club", "test", capacity=1, needs_approval=True)
    dibs.say(zhanna, "/claim club")
    deciding.approve(Claim.objects.get(pool__slug="club"), "test", "Bring your Quux.")
    create_pool("gig", "test", capacity=1, price_stars=5)
    dibs.post(zhanna.charge(dibs.say(zhanna, "/claim gig")[-1], deliver=False))

    gift.open(capacity=2, show_winners=True, invites=2)
    dibs.say(zhanna, "/start gift--quux")
    dibs.say(bob, "/start gift--by_1")
    gift.draw()
    assert NAME in gift.post["text"]
    gift.press(bob)

    boss = telegram.person(9, "Boss")
    dibs.say(boss, invitation(olga))
    assert NAME in str(dibs.say(boss, "/guests meetup"))
    write_to(Holder.objects.get(key=KEY), Text(f"Dear {NAME}"), User.objects.get(), "admin:olga")
    dibs.drain()
    dibs.say(zhanna, "Thanks from Quux", reply_to=zhanna.messages[-1])
    Draft.objects.create(holder=Holder.objects.get(key=KEY), settings={"title": "Quux"})
    olga.post("/admin/pools/holder/", {"q": "Zorvath"})
    listing = SimpleUploadedFile("people.csv", f"user_id,username\n{ID},{USERNAME}\n".encode())
    assert USERNAME in olga.post("/admin/pools/holder/import/", {"file": listing}).text
    operate(olga, Claim.objects.get(pool__slug="gig"), "refund", _once="1")

    settings.DIBS_FORWARD_URL = forwarding
    assert other.say(zhanna, "/order Quux")
    other.status = 500
    other.say(zhanna, "/order more Quux")
    other.say(bob, "/order the same", chat_id=GROUP, reply_to=hers["message"])
    deliver()
    return post, hers


@pytest.mark.both
def test_no_column_of_any_table_has_them(dibs, history, bob, time_machine):
    post, hers = history
    assert places_naming_them() >= {
        *("Holder.name", "Claim.ref", "Claim.note", "Claim.metadata", "Answer.text"),
        *("Message.params", "SeenUpdate.payload", "Forward.body", "StoredAnswer.body"),
        *("DeliveryAttempt.reply", "Session.session_data", "PersonalLink.ref"),
        *("Remark.text", "Draft.settings"),
    }
    erase(dibs)
    assert places_naming_them() == set()
    assert json.loads(bytes(Forward.objects.get(state="waiting").body))["message"]["text"]

    # Telegram and the receiver still have their copies, and go on sending them.
    dibs.press(bob, "claim:meetup", post)
    dibs.say(bob, "/claim meetup", chat_id=GROUP, reply_to=hers["message"])
    assert places_naming_them() == set()


def test_every_text_column_about_a_person_is_erased_or_known_to_be_harmless(dibs, history):
    """A new column fails here until an erasure empties it, or `KEPT` says why it need not."""
    kept, person = " ".join(KEPT.values()).split(), Holder.objects.get(key=KEY)
    # The rows of these are deleted or detached whole, which their subjects' tests show.
    whole = {"OperatorLink", "KeptClaim", "Gate", "Post"}
    for section in personal.SECTIONS.values():
        name, rows = section.model.__name__, section.model.objects.filter(section.whose(person))
        if name == "Message":
            rows = rows.exclude(kind="refund")
        for field in section.model._meta.concrete_fields:
            is_free = isinstance(field, TEXT) and not field.choices
            if is_free and name not in whole and f"{name}.{field.name}" not in kept:
                if any(rows.values_list(field.name, flat=True)):
                    continue
                mark = b"Quux" if isinstance(field, models.BinaryField) else "Quux"
                first = rows.filter(pk=rows.values_list("pk", flat=True).first())
                assert first.update(**{field.name: mark}), f"The history has no {name}."
    erase(dibs)
    assert places_naming_them() == set()


def test_a_receiver_that_quotes_them_after_the_erasure_is_not_kept(dibs, listen, zhanna):
    listen(lambda call: (500, {}, f"No such customer: {NAME}".encode()))
    create_pool("drop", "test", capacity=1)
    deliver()
    dibs.say(zhanna, "/claim drop")
    erase(dibs)
    deliver()
    assert places_naming_them() == set()


def test_quotes_that_were_stored_whole_are_trimmed_and_can_still_be_run(dibs, zhanna, bob):
    dibs.say(zhanna, "/start")
    hers = zhanna.say("Quux", GROUP, deliver=False)["message"]
    for number, state in enumerate(("failed", "handled")):
        reply = json.dumps(bob.say("/mine", GROUP, hers, deliver=False))
        SeenUpdate.objects.create(
            bot_id=1, update_id=number, user_id=bob.id, state=state, payload=reply
        )
    erase(dibs)
    assert places_naming_them() == set()
    message = parse_update(SeenUpdate.objects.get(state="failed").payload.encode()).content.message
    assert (message.text, message.reply_to_message.message_id) == ("/mine", hers["message_id"])


def test_nobody_elses_export_has_them_and_a_forward_leaves_no_payload(dibs, other, zhanna, bob):
    hers = zhanna.say("Quux", GROUP, deliver=False)["message"]
    create_pool("drop", "test", capacity=1)
    dibs.say(bob, "/claim drop", chat_id=GROUP, reply_to=hers)
    assert "/claim drop" in personal.export("tg:2")
    assert other.say(zhanna, "/order")
    assert not SeenUpdate.objects.get(user_id=ID).payload
    assert places_naming_them() <= {"Holder.name", "Holder.username"}


@pytest.mark.parametrize("payload", ['{"quote": ', '{"quote":' * 5000 + "1" + "}" * 5000])
def test_a_quoting_payload_that_cannot_be_read_is_not_kept(payload):
    assert without_quotes(payload) == ""
