"""Questions that take a phone number, an e-mail address, a number or a photo."""

import json

import pytest
from django.conf import settings

from bot.models import Message, SeenUpdate
from pools import operating
from pools.audit import audit
from pools.models import Claim
from pools.models.questions import Question, from_lines
from pools.questions.answering import set_answers
from pools.questions.formats import normalised
from pools.questions.models import Answer
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import under
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, make_pool
from tests.questions.rig import WORK, answers, asked, tap
from tests.questions.test_operating import run
from tests.support.driver import buttons
from tests.support.pictures import picture

SHARE = "Share my phone number"


def asking(*lines, slug="meetup"):
    return make_pool(5, slug, title="Meetup", questions=from_lines(lines))


def keys(person):
    return [button["text"] for button in person.reply_buttons]


def send(dibs, person, update):
    before = len(person.messages)
    dibs.post(update)
    dibs.drain()
    return [each["text"] for each in person.messages[before:]]


@pytest.mark.parametrize(
    ("kind", "typed", "language", "stored"),
    [
        ("phone", "+44 (20) 7946-0123", "en", "+442079460123"),
        ("phone", "0049 30 123456", "de", "+4930123456"),
        ("phone", "+۹۸۹۱۲۳۴۵۶۷۸۹", "fa", "+989123456789"),
        ("phone", "020 7946 0123", "en", None),
        ("phone", "+44 12", "en", None),
        ("email", "Ann@example.com", "en", "Ann@example.com"),
        ("email", "ann at example.com", "en", None),
        ("number", "1,500", "en", "1500"),
        ("number", "1,500", "de", "1.500"),
        ("number", "2,5", "en", "2.5"),
        ("number", "-2.5", "de", "-2.5"),
        ("number", "1 500,5", "ru", "1500.5"),
        ("number", "۱۲٫۵", "fa", "12.5"),
        ("number", "2.50", "pt-br", "2.50"),
        *(("number", bad, "en", None) for bad in ("NaN", "1e9", "1_0", "2 or 3", "1.2.3", "2 3")),
        ("photo", "(photo)", "en", None),
    ],
)
def test_typed_answers_are_stored_in_one_form(kind, typed, language, stored):
    assert normalised(Question("?", type=kind), typed, language) == stored


def test_a_wrong_answer_is_told_what_is_wanted(dibs, ann):
    asking("Mail? [e-mail]", "Age? [number]", "Phone? [phone]", "Face? [photo]")
    asked(dibs, ann)
    for why, right in [
        ("not an e-mail address", "ann@example.com"),
        ("only a number", "31"),
        ("country code, as in", "+44 20 7946 0123"),
    ]:
        assert why in dibs.say(ann, "hm")[0]["text"]
        dibs.say(ann, right)
    assert "Please send a photo" in dibs.say(ann, "hm")[0]["text"]
    assert answers() == {"Mail?": "ann@example.com", "Age?": "31", "Phone?": "+442079460123"}


def test_the_api_checks_types_too(db):
    api = Caller("shop")
    api.create(capacity=1, questions=[{"text": t, "type": t} for t in ("phone", "photo")])
    route = f"claims/{api.claim('mia').json()['id']}/answers/"
    for wording, why in (("phone", "its country code"), ("photo", "only be sent to the bot")):
        refusal = api.send("PATCH", route, {"answers": {wording: "123"}})
        assert why in str(error_of(refusal, 400, "invalid"))
    stored = api.send("PATCH", route, {"answers": {"phone": "+1 202 555 0123"}})
    assert stored.json()["answers"] == {"phone": "+12025550123"}


def test_only_their_own_contact_is_taken_and_then_the_keyboard_goes(dibs, ann):
    asking("Phone? [phone, required]", WORK)
    asked(dibs, ann)
    assert keys(ann) == [SHARE]
    (said,) = send(dibs, ann, ann.send_contact("15550009", user_id=9, deliver=False))
    assert said.startswith("That contact is not your own.")
    saved, _, work = send(dibs, ann, ann.press_reply_button(SHARE, deliver=False))
    assert saved == "Saved your answer to question 1: +15550000001"
    assert WORK in work
    assert (keys(ann), Claim.objects.get().state) == ([], "granted")


@pytest.mark.parametrize("how", ["skip", "cancel", "operator"])
def test_the_keyboard_goes_when_no_number_is_needed(dibs, ann, how):
    asking("Phone? [phone]")
    asked(dibs, ann)
    assert keys(ann) == [SHARE, "Skip"]
    if how == "operator":
        set_answers(Claim.objects.get(), {"Phone?": "+442079460123"}, ACTOR)
        dibs.drain()
    else:
        dibs.say(ann, "Skip" if how == "skip" else "/cancel meetup")
    assert keys(ann) == []
    dibs.say(ann, "/cancel meetup")
    assert sum("remove_keyboard" in str(each.params) for each in Message.objects.all()) == 1


def test_a_number_can_be_typed_where_the_button_is_refused(dibs, ann):
    asking("Phone? [phone]")
    dibs.telegram.refuse_buttons()
    asked(dibs, ann)
    dibs.say(ann, "+44 20 7946 0123")
    assert answers() == {"Phone?": "+442079460123"}


def test_a_photo_is_seen_only_in_the_admin_and_goes_with_erasure(dibs, ann):
    pool, other = asking("Face? [photo]"), make_pool()
    asked(dibs, ann)
    (said,) = send(dibs, ann, ann.send_photo(picture(), deliver=False))
    assert said.startswith("Saved your answer to question 1: a photo")
    answer, viewer = Answer.objects.get(), logged_in("vic", "Viewer")
    tail = f"answers/photo/?answer={answer.pk}"
    path = under(pool, tail)
    for page in (under(pool, "answers/"), under(answer.claim, "change/")):
        assert path in (html := read(viewer, page))
        assert answer.photo not in html
    shown = viewer.get(path)
    assert (shown.content, shown["Content-Type"]) == (picture(), "image/jpeg")
    assert "no-store" in shown["Cache-Control"]
    assert logged_in("pat", permissions=["view_pool"]).get(path).status_code == 403
    assert [viewer.get(each).status_code for each in (under(other, tail), path + "x")] == [404] * 2

    (exported,) = json.loads(run("exportclaims", "meetup", "--format", "json"))
    (listed,) = Caller("shop").get("pools/meetup/claims/").json()["results"]
    assert exported["answers"] == listed["answers"] == {"Face?": "(photo)"}

    assert audit() == []
    operating.erase(answer.claim.holder, ACTOR)
    assert viewer.get(path).status_code == 404
    assert answer.photo not in str(list(SeenUpdate.objects.values()))


def test_a_photo_that_cannot_be_fetched_says_so_without_the_token(dibs, ann):
    pool = asking("Face? [photo]")
    asked(dibs, ann)
    answer = Answer.objects.create(claim=Claim.objects.get(), question="Face?", text="(photo)")
    Answer.objects.update(photo="of-another-bot")
    path = under(pool, f"answers/photo/?answer={answer.pk}")
    page = logged_in("vic", "Viewer").get(path, follow=True).text
    assert "The photo could not be fetched" in page
    assert settings.TELEGRAM_BOT_TOKEN not in page


def test_a_regular_is_offered_their_own_last_answers(dibs, ann, bob):
    lines = [WORK, "Face? [photo]", "Phone? [phone]"]
    asking(*lines, "Size? | S | M", slug="first")
    asking(*lines, "Size? | L | XL")
    asked(dibs, ann, "first")
    dibs.say(ann, "Acme")
    send(dibs, ann, ann.send_photo(picture(), deliver=False))
    dibs.say(ann, "+442079460123")
    dibs.say(ann, "S")
    assert list(buttons(asked(dibs, bob))) == ["Skip"]

    work = asked(dibs, ann)
    set_answers(Claim.objects.earliest("pk"), {WORK: "Hooli"}, ACTOR)
    _, (work,) = tap(dibs, ann, work, "As last time: Acme")
    _, (face,) = tap(dibs, ann, work, "As last time: Hooli")
    tap(dibs, ann, face, "As last time: a photo")
    send(dibs, ann, ann.press_reply_button("+442079460123", deliver=False))
    assert list(buttons(ann.messages[-1])) == ["L", "XL", "Skip"]
    assert answers() == {WORK: "Hooli", "Face?": "(photo)", "Phone?": "+442079460123"}
    first, second = Answer.objects.filter(question="Face?").values_list("photo", flat=True)
    assert first == second != ""
