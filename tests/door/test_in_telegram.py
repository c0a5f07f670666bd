from datetime import timedelta

from django.utils import timezone

from bot.chat.menu import menu
from bot.models import Message
from pools import operating
from pools.door.checkins import check_in
from pools.door.passes import pass_of
from pools.models import Claim, Pool
from tests.config.accounts import logged_in, read
from tests.door.conftest import make_event
from tests.pools.rig import ACTOR, make_pool
from tests.support.driver import buttons

SHOW = "Show my QR pass"


def test_an_events_card_has_the_pass_and_its_button_sends_the_picture(dibs, event):
    mia = dibs.telegram.person(7, "Mia")
    (card,) = dibs.say(mia, "/claim meetup")
    text = pass_of(Claim.objects.get())
    assert text in card["text"]
    assert dibs.press(mia, buttons(card)[SHOW], card)["text"] == "Your pass is on its way."
    assert mia.messages[-1]["photo"]
    assert mia.messages[-1]["caption"].startswith(f"Your pass for Spring meetup:\n{text}\n")

    viewer = logged_in("vic", "Viewer")
    for message in Message.objects.all():
        assert text not in read(viewer, f"/admin/bot/message/{message.pk}/change/")
    operating.erase(Claim.objects.get().holder, ACTOR)
    assert text not in str(list(Message.objects.values_list("params")))


def test_the_button_gives_only_the_pressers_own_living_pass(dibs, event):
    mia, noor = dibs.telegram.person(7, "Mia"), dibs.telegram.person(8, "Noor")
    (card,) = dibs.say(mia, "/claim meetup")
    (other,) = dibs.say(noor, "/claim meetup")
    dibs.press(noor, buttons(card)[SHOW], other)
    dibs.post(mia.press(buttons(card)[SHOW], card, deliver=False))
    dibs.say(mia, "/cancel meetup")
    assert "no pass" in dibs.press(mia, buttons(card)[SHOW], card)["text"]
    assert [each for each in [*mia.messages, *noor.messages] if "photo" in each] == []

    dibs.say(mia, "/claim meetup")
    dibs.press(mia, buttons(card)[SHOW], card)
    assert pass_of(Claim.objects.latest("pk")) in mia.messages[-1]["caption"]


def test_the_command_sends_the_passes_of_events_to_come_and_any_by_name(dibs, event):
    mia = dibs.telegram.person(7, "Mia")
    assert "/pass" in dibs.say(mia, "/help")[0]["text"]
    assert "pass" in [entry["command"] for entry in menu()]
    assert "no pass" in dibs.say(mia, "/pass")[0]["text"]
    make_pool(), make_event("past", title="Past")
    make_event("soon", title="Soon", starts_at=timezone.now() + timedelta(hours=1))
    cards = {
        slug: dibs.say(mia, f"/claim {slug}")[0] for slug in ("soon", "meetup", "past", "drop")
    }
    assert SHOW not in buttons(cards["drop"])
    Pool.objects.filter(slug="past").update(starts_at=timezone.now() - timedelta(days=1))
    first_lines = [each["caption"].split("\n")[0] for each in dibs.say(mia, "/pass")]
    assert first_lines == ["Your pass for Spring meetup:", "Your pass for Soon:"]
    assert (
        pass_of(Claim.objects.get(pool__slug="drop")) in dibs.say(mia, "/pass drop")[0]["caption"]
    )
    assert "no pool" in dibs.say(mia, "/pass nope")[0]["text"]


def test_a_pass_is_never_shown_in_a_group(dibs, event):
    dibs.telegram.furnish()
    mia = dibs.telegram.person(7, "Mia")
    dibs.say(mia, "/claim meetup", chat_id="@dibs_sandbox_group")
    dibs.say(mia, "/pass meetup", chat_id="@dibs_sandbox_group")
    in_group = list(Message.objects.filter(chat_id__lt=0).order_by("pk"))
    assert in_group[-1].params["text"] == "Ask me that in our private chat."
    assert pass_of(Claim.objects.get()) not in str([each.params for each in in_group])


def test_a_check_in_sends_nothing_and_ends_cancelling(dibs, event):
    mia = dibs.telegram.person(7, "Mia")
    dibs.say(mia, "/claim meetup")
    check_in(Claim.objects.get(), ACTOR)
    (reply,) = dibs.say(mia, "/cancel meetup")
    assert reply["text"] == "You have been let in at the door, so this can no longer change."
