"""Broadcasts with a photo and a button, and to a giveaway's, a waitlist's or a lineup's people."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils import timezone

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.posts import photos
from bot.posts.models import Upload
from pools.admin.display import page_of
from pools.lifecycle import create_pool
from pools.lineups.changing import create_lineup
from pools.models import Claim
from pools.posts.models import Photo
from tests.bot.admin.conftest import ann as ann
from tests.broadcasts.test_admin import BROADCASTS, readers
from tests.broadcasts.test_admin import people as people
from tests.broadcasts.test_attendance import broadcast
from tests.draws.chat.conftest import gift as gift
from tests.pools.admin.pages import submit
from tests.support.driver import buttons
from tests.support.pictures import picture


def test_a_photo_is_uploaded_once_and_the_button_claims(dibs, people, tmp_path):
    create_pool("keys", "test", capacity=1)
    (file := tmp_path / "a.jpg").write_bytes(picture())
    broadcast(f"--photo={file}", "--button", "Mine!", "keys")
    dibs.drain()
    copies = [person.messages[-1] for person in people]
    assert [(copy["caption"], list(buttons(copy))) for copy in copies] == [("News", ["Mine!"])] * 3
    _, *later = (call.params["photo"] for call in dibs.telegram.calls_to("sendPhoto"))
    assert later == [Upload.objects.get().file_id] * 2
    dibs.press(people[0], buttons(copies[0])["Mine!"])
    assert Claim.objects.get().holder.key == "tg:7"


def test_the_admin_keeps_a_drafts_photo_until_it_is_removed(ann, dibs, people):
    typed = {"text": "News", "button": "Read", "button_to": "example.com/a"}
    submit(ann, f"{BROADCASTS}add/", file=SimpleUploadedFile("a.jpg", picture()), **typed)
    submit(ann, page := page_of(Broadcast.objects.get()), text="Edited")
    Photo.objects.update(stored_at=timezone.now() - timedelta(days=9))
    photos.prune()
    running.send_test(Broadcast.objects.get(), 7)
    dibs.drain()
    test = people[0].messages[-1]
    assert (test["caption"], buttons(test)["Read"]["url"]) == ("Edited", "https://example.com/a")
    assert "Under a photo Telegram allows 1,024" in submit(ann, page, text="x" * 1025).text
    submit(ann, page, no_photo="on")
    assert "photo" not in Broadcast.objects.get().params


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--button", "Go", "nowhere"], "no pool or lineup named nowhere"),
        (["--button", "Go", "javascript:alert(1)"], "The button's link"),
        (["--button", "", "keys"], "needs both"),
        (["--pool=keys", "--audience=entrants"], "Only a giveaway"),
        (["--pool=keys", "--audience=waitlist", "--about-slot"], "News about a slot"),
    ],
)
def test_what_cannot_work_is_refused(db, flags, cause):
    create_pool("keys", "test", capacity=1)
    with pytest.raises(CommandError, match=cause):
        broadcast(*flags)


def test_a_waitlist_hears_unless_they_have_moved_up_meanwhile(dibs, people):
    create_pool("keys", "test", capacity=1, waitlist=True)
    for person in people:
        dibs.say(person, "/claim keys")
    assert "Queued for 2" in broadcast("--pool=keys", "--audience=waitlist")
    dibs.post(people[0].say("/cancel keys", deliver=False))
    assert readers(dibs, people) == [9]


def test_a_lineups_people_get_one_copy_each(dibs, people):
    create_lineup("fair", "test", [create_pool(s, "test", capacity=2) for s in "ab"], limit=2)
    for person, slug in ((people[0], "a"), (people[0], "b"), (people[1], "b")):
        dibs.say(person, f"/claim {slug}")
    broadcast("--pool=fair")
    assert readers(dibs, people) == [7, 8]


def test_one_for_those_who_did_not_win_waits_for_the_draw(dibs, gift):
    gift.open()
    people = [dibs.telegram.person(n) for n in (7, 8, 9, 10)]
    for person in people:
        dibs.say(person, f"/start {gift.pool.slug}")
    pool = f"--pool={gift.pool.slug}"
    assert "go to 4 recipients" in broadcast(pool, "--audience=entrants", "--preview")
    assert "waits for the draw" in broadcast(pool, "--audience=not_won")
    assert readers(dibs, people) == []
    gift.seal()
    gift.wait(70)
    gift.wait(6)
    lost = Claim.objects.filter(state="lost").values_list("holder__key", flat=True)
    assert {f"tg:{reader}" for reader in readers(dibs, people)} == set(lost) != set()
