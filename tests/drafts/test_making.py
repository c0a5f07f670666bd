"""/new, from its first question to the post in the channel."""

from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from bot.channels.known import known_chats, remember
from bot.drafts import errands
from bot.drafts.models import Draft
from bot.models import Message
from bot.sandbox import Error
from config.deployment.restoring import freeze
from pools import operating
from pools.kit.jobs import PartlyFailed
from pools.lifecycle import create_pool
from pools.models import Holder, Pool
from pools.posts.designs import design_of
from tests.drafts.rig import CHANNEL, OTHER, Phone
from tests.support.driver import buttons

NEWS = "News (@our_news)"


def shown(message):
    words = message.get("caption") or message["text"]
    return words, message.get("caption_entities") or message["entities"], list(buttons(message))


@pytest.mark.both
def test_the_channel_gets_the_post_that_the_preview_showed(phone, telegram, bob):
    phone.say("/new")
    phone.tap("A giveaway")
    link = {"type": "text_link", "offset": 20, "length": 5, "url": "https://example.com/?a=1&b=2"}
    phone.send_photo("Spring keys\n😀 <b> & rules", entities=[link])
    phone.say("1 A console\n2 x Game key")
    phone.tap("3 days", NEWS, NEWS)
    preview = phone.person.messages[-2]
    assert "only the preview" in phone.tap("Enter", message=preview)
    assert not Pool.objects.exists()

    assert "Spring keys is open" in phone.tap("Publish now")
    pool, (post,) = Pool.objects.get(), telegram.messages(CHANNEL)
    assert shown(post) == shown(preview)
    assert telegram.photo_in(post) == telegram.photo_in(preview)
    assert "😀 <b> & rules" in post["caption"] and "@our_news" in post["caption"]
    assert link["url"] in [each.get("url") for each in post["caption_entities"]]
    assert (pool.slug, pool.capacity, pool.required_chat) == ("spring-keys", 3, str(CHANNEL))
    assert [prize["name"] for prize in pool.prizes] == ["A console", "Game key"]
    assert abs(pool.closes_at - timezone.now() - timedelta(days=3)) < timedelta(minutes=2)
    assert pool.events.first().actor == "admin:op1 via Telegram"
    assert LogEntry.objects.filter(object_id=pool.pk, change_message="Made in Telegram.").exists()
    bob.join(CHANNEL, deliver=False)
    phone.dibs.press(bob, buttons(post)["Enter"], post)
    assert pool.claims.get().state == "entered"


def test_a_drop_of_codes_from_several_messages_and_a_file(phone):
    create_pool("old", "test", codes=["KEY-0004"])
    phone.begin("A drop")
    phone.tap("I have codes to hand out")
    phone.say("KEY-0001\nKEY-0002")
    said = phone.send_file(
        "Key;Note\r\nKEY-0002;a\r\nKEY-0003;b\r\nKEY-0004;c".encode("utf-16"), "k.csv"
    )
    assert "repeats: 1" in said and "Codes so far: 4" in said
    assert "another pool has them: 1" in phone.tap("That is all", NEWS, "No, anybody can")
    phone.tap("Publish now")
    pool = Pool.objects.get(slug="spring-keys")
    assert sorted(pool.codes.values_list("value", flat=True)) == [f"KEY-000{n}" for n in (1, 2, 3)]
    assert (pool.description, design_of(pool).text) == ("Five of them.", "")
    assert "KEY-" not in str([*Draft.objects.values(), *Message.objects.values("params")])


@pytest.mark.parametrize(("label", "count"), [("Yes, it is a code", 4), ("No, it is a heading", 3)])
def test_a_first_line_that_may_be_a_heading_is_asked_about(phone, label, count):
    phone.begin("A drop")
    assert "Is that a code too?" in phone.send_file(b"Springtime\nAB12-CD34\nEF56-GH78\nIJ90-KL12")
    assert f"Codes so far: {count}" in phone.tap(label)


@pytest.mark.parametrize(
    ("content", "why"),
    [(b"\n\n", "holds no codes"), (b"x" * 3_000_000, "limit on codes is 10,000")],
    ids=["empty", "huge"],
)
def test_a_file_that_will_not_do_loses_no_codes(phone, content, why):
    phone.begin("A drop")
    phone.send_file(b"AB12-CD34\nEF56-GH78")
    said = phone.send_file(content)
    assert why in said and "Codes so far: 2" in said


def test_codes_pasted_in_place_of_prizes_are_not_posted(phone):
    phone.begin()
    assert "Begin each line with how many" in phone.say("AB12-CD34\nEF56-GH78")


def test_an_event_in_russian_asks_for_the_zone_once(dibs, telegram, settings):
    settings.TIME_ZONE = "UTC"
    phone = Phone(dibs, telegram.person(5, "Оля", language_code="ru"), "Operator")

    def choose(number):
        return phone.tap(phone.labels[number])

    phone.say("/new"), choose(2), phone.say("Встреча клуба", "25", "завтра в 19", "Москва")
    phone.say("Библиотека, зал 2"), choose(2), choose(2), choose(0)
    pool = Pool.objects.get()
    start = pool.starts_at.astimezone(pool.zone)
    assert (pool.slug, pool.time_zone, pool.language) == ("event", "Europe/Moscow", "ru")
    assert (pool.capacity, pool.place, start.hour, start.minute) == (25, "Библиотека, зал 2", 19, 0)
    assert start.date() == timezone.now().astimezone(pool.zone).date() + timedelta(days=1)
    phone.say("/new"), choose(2), phone.say("Ещё", "5", "послезавтра 10:00")
    assert Draft.objects.get().step == "place"


def test_a_day_that_could_be_two_is_asked_about(phone):
    phone.begin("An event")
    assert "Which of these" in phone.say("20", "3/4 18:00")
    assert sorted(label.split()[1] for label in phone.labels[:2]) == ["Apr", "Mar"]
    phone.tap(next(label for label in phone.labels if "3 Apr" in label))
    assert "-04-04T01:00" in Draft.objects.get().settings["starts_at"]


def test_publishing_later_posts_at_the_opening(phone, telegram, clock):
    phone.reach_preview()
    phone.tap("Publish later")
    assert "must open before" in phone.say("in 5 days")
    assert "It opens later" in phone.tap("3 hours")
    preview = phone.person.messages[-2]
    assert "opens later" in phone.tap("Publish it then")
    assert not telegram.messages(CHANNEL)
    clock.shift(timedelta(hours=3, minutes=2))
    phone.settle()
    assert [shown(post) for post in telegram.messages(CHANNEL)] == [shown(preview)]


def test_a_draft_that_has_lain_past_its_close_asks_for_another(phone, clock):
    phone.reach_preview()
    clock.shift(timedelta(days=4))
    assert "This time has passed" in phone.tap("Publish now")
    assert "Above is your post" in phone.tap("1 day")
    assert not Pool.objects.exists()


def test_going_back_keeps_the_other_answers(phone):
    phone.reach_preview()
    assert "Must people be in a channel" in phone.tap("Back")
    assert "Above is your post" in phone.tap("No change")
    assert "Above is your post" in phone.tap("Change something", "How many", "10")
    assert "How many seats" in phone.tap("Change something", "What it is", "An event")
    phone.say("30", "tomorrow 6pm")
    phone.tap("Leave it out", "Finish it in the admin")
    pool = Pool.objects.get()
    assert (pool.kind.name, pool.capacity, pool.closes_at, pool.paused) == ("event", 30, None, True)
    assert f"/admin/pools/pool/{pool.pk}/change/" in phone.text and not pool.posts.exists()


def test_new_goes_on_with_a_draft_and_discarding_asks_first(phone):
    phone.begin()
    assert "You have a draft already" in phone.say("/new")
    assert "How many winners" in phone.tap("Discard", "Back")
    assert "is discarded" in phone.tap("Discard", "Discard")
    assert "What shall we make" in phone.say("/new")
    assert Draft.objects.get().settings == {}


def test_a_double_tap_publishes_once(phone, telegram):
    phone.reach_preview()
    card = phone.last
    phone.dibs.post(phone.pressing("Publish now", card))
    assert "out of date" in phone.tap("Publish now", message=card)
    assert "finished" in phone.tap("Publish now", message=card)
    assert (Pool.objects.count(), len(telegram.messages(CHANNEL))) == (1, 1)


def test_a_worker_that_dies_while_publishing_is_followed_by_another(
    phone, telegram, clock, monkeypatch
):
    phone.reach_preview()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(errands, "announce", lambda *args, **options: exit())
        phone.tap("Publish now")
    assert not Pool.objects.exists()
    clock.shift(21)
    phone.settle()
    assert (Pool.objects.count(), len(telegram.messages(CHANNEL))) == (1, 1)


def test_a_fault_or_a_silent_telegram_is_reported_and_the_draft_stays(phone, telegram, monkeypatch):
    phone.reach_preview()
    with monkeypatch.context() as patch, pytest.raises(PartlyFailed):
        patch.setattr(errands, "announce", lambda *args, **options: 1 / 0)
        phone.tap("Publish now")
    phone.settle()
    assert "nothing is published" in phone.text
    phone.tap("Back")
    telegram.fail("getChat", Error(502))
    assert "did not answer" in phone.tap("Publish now")
    assert not Pool.objects.exists()
    assert "is open" in phone.tap("Back", "Publish now")


def test_a_text_too_long_for_its_photo_says_by_how_much(phone):
    phone.say("/new"), phone.tap("A drop"), phone.send_photo("Keys\n" + "x" * 1000)
    excess = int(phone.tap("10", NEWS, "No, anybody can").split("too many: ")[1].split()[0])
    assert "Above is your post" in phone.send_photo("Keys\n" + "x" * (1000 - excess))


def test_a_photo_may_come_before_its_text_and_a_long_first_line_is_no_title(phone):
    phone.say("/new"), phone.tap("A drop")
    assert "Now send the text" in phone.send_photo()
    assert "What is its title" in phone.say("word " * 30)
    phone.say("Words", "7")
    phone.tap(NEWS, "No, anybody can", "Publish now")
    pool = Pool.objects.get()
    assert (pool.title, len(pool.description.split())) == ("Words", 30)
    assert design_of(pool).photo_id


def test_a_forwarded_post_is_the_text_and_names_a_private_channel(phone, telegram, ann):
    telegram.add_chat(OTHER, "channel", "Secret")
    telegram.set_status(OTHER, ann.id, "creator")
    post = ann.say("Old title\nOld text", OTHER, deliver=False)["channel_post"]
    phone.say("/new"), phone.tap("A drop")
    phone.deliver(ann.forward(post, ann.id, deliver=False))
    phone.tap("10")
    phone.deliver(ann.forward(post, ann.id, deliver=False))
    assert "no channel or group for this: @nobody_there" in phone.say("@nobody_there")
    phone.tap("That is all", "No, anybody can", "Publish now")
    assert telegram.messages(OTHER)[-1]["text"].startswith("Old title\n\nOld text")


def test_a_channel_in_which_the_bot_cannot_post_is_named_before_the_preview(phone):
    phone.begin("A drop"), phone.tap("10")
    phone.add_channel(OTHER, "Mute", None, can_post_messages=False)
    assert "may not post this in Mute" in phone.tap("That is all", "No, anybody can")
    assert "The post goes to: News" in phone.tap("✅ Mute", NEWS, "That is all")


def test_only_an_operators_chats_are_listed(phone, dibs, bob, telegram):
    Phone(dibs, bob).add_channel(OTHER, "Spam", "spam_spam")
    assert not Holder.objects.filter(key="tg:2").exists()
    dibs.say(bob, "/start")
    dibs.post(bob.remove_bot(OTHER, deliver=False)), dibs.post(bob.add_bot(OTHER, deliver=False))
    Phone(dibs, telegram.person(3), "Viewer").add_channel(OTHER - 1, "Vic's", None)
    assert [chat.name for chat in known_chats()] == [NEWS]
    removal = phone.person.remove_bot(CHANNEL, deliver=False)
    dibs.post(removal)
    assert known_chats() == []


@pytest.mark.parametrize("role", [None, "Viewer", "Operator"])
def test_nobody_else_gets_anything_from_a_drafts_buttons(phone, dibs, bob, role):
    phone.reach_preview()
    other = Phone(dibs, bob, role)
    assert ("What shall we make" in other.say("/new")) == (role == "Operator")
    other.deliver(bob.press(buttons(phone.last)["Publish now"], other.last, deliver=False))
    assert not Pool.objects.exists()
    assert "is open" in phone.tap("Publish now")


def test_a_role_that_is_lost_before_the_worker_comes_publishes_nothing(phone):
    phone.reach_preview()
    phone.dibs.post(phone.pressing("Publish now"))
    phone.user.groups.clear()
    phone.settle()
    assert not Pool.objects.exists()


@pytest.mark.parametrize("end", [freeze, lambda: operating.erase(Holder.objects.get(), "test")])
def test_a_restore_and_an_erasure_remove_a_draft(phone, end):
    phone.begin()
    end()
    assert not Draft.objects.exists()


def test_another_zone_keeps_the_hour_that_was_typed_and_the_time_that_was_tapped(phone):
    phone.begin(), phone.say("1 000", "26.03 18:00"), phone.tap(NEWS, "No, anybody can")
    phone.tap("Publish later", "1 hour")
    opening = Draft.objects.get().time("opens_at")
    phone.tap("Change something", "My time zone"), phone.say("Tokyo"), phone.tap("Publish it then")
    pool = Pool.objects.get()
    assert (pool.capacity, pool.opens_at, pool.time_zone) == (1000, opening, "Asia/Tokyo")
    assert f"{pool.closes_at.astimezone(pool.zone):%d.%m %R}" == "26.03 18:00"


def test_a_time_that_was_given_up_at_the_zones_question_does_not_return(phone, settings):
    settings.TIME_ZONE = "UTC"
    (
        phone.begin(),
        phone.say("3", "26.03 18:00"),
        phone.tap("Back", "7 days", NEWS, "No, anybody can"),
    )
    close = Draft.objects.get().time("closes_at")
    phone.tap("Change something", "My time zone"), phone.say("Berlin")
    assert Draft.objects.get().time("closes_at") == close


def test_another_bots_draft_does_not_silence_new(phone):
    phone.begin()
    Draft.objects.update(bot_id=1, heard=[10**6])
    assert "What shall we make" in phone.say("/new")


def test_a_group_that_became_a_supergroup_gets_one_post(phone, telegram):
    phone.begin("A drop"), phone.tap("10")
    (
        telegram.add_chat(-77, "group", "Club"),
        remember(-77, "Club", ""),
        remember(OTHER, "Club 2", ""),
    )
    telegram.migrate_chat(-77, OTHER, deliver=False)
    phone.say("/new"), phone.tap("Club", "Club 2", "That is all", "No, anybody can", "Publish now")
    assert [post.chat_id for post in Pool.objects.get().posts.all()] == [OTHER]
