"""DIBS_OWNER, /login, and what a linked operator's menu and help show."""

import re

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from bot.models import Message, SeenUpdate
from bot.operators.linking import invite
from bot.operators.models import OperatorLink
from config.console.recovery import reset_login
from config.environment import Environment
from tests.config.accounts import account, read, told
from tests.drafts.rig import Phone
from tests.logins.rig import STEP, enrol, is_in
from tests.questions.rig import renumbered

PAGE = "/admin/telegram/"


def link_in(text):
    return re.search(r"/admin/enter/\S+", text)[0]


def entered_by(link):
    client = Client()
    client.post(link)
    return client


def is_operator(phone):
    return "/admin/enter/" in phone.say("/login")


@pytest.fixture
def owner(dibs, telegram, settings):
    settings.DIBS_OWNER = "ann_lee"
    return Phone(dibs, telegram.person(1, "Ann", "Ann_Lee"))


@pytest.mark.parametrize("first", ["/start", "hello", "/help"])
def test_the_owner_is_linked_by_their_first_message_and_shown_the_steps(owner, first):
    said = owner.say(first)
    assert "linked to the login owner" in said and "⬜ Add the bot to your channel" in said
    assert owner.labels == ["Add the bot to your channel"]
    assert User.objects.get().is_superuser and not User.objects.get().has_usable_password()
    assert [each["command"] for each in owner.person.menu][:5] == [
        *("new", "manage", "notices", "login", "pools")
    ]
    owner.add_channel()
    assert "✅ Add the bot" in owner.say("/start")
    owner.reach_preview(), owner.tap("Publish now")
    assert "Add the bot" not in (said := owner.say("/help")) and "/new" in said and "/mine" in said


def test_a_username_is_bound_once_and_only_in_private(owner, dibs, telegram, settings):
    telegram.add_chat(-1007, "supergroup")
    dibs.say(owner.person, "/help", chat_id=-1007)
    assert not User.objects.exists()
    assert is_operator(owner)
    session = entered_by(link_in(owner.text))
    heir = Phone(dibs, telegram.person(2, "Eve", "ann_lee"))
    assert not is_operator(heir)
    assert "only way in" in owner.say("/unlink")
    assert "only way in" in told(session.post(PAGE, {"unlink": ""}))
    settings.DIBS_OWNER = "2"
    assert (is_operator(heir), is_operator(owner), is_in(session)) == (True, False, False)
    reset_login(User.objects.get())
    assert not is_operator(heir)


def test_nobody_is_the_owner_while_none_is_named(dibs, ann):
    assert not is_operator(Phone(dibs, ann))
    assert not User.objects.exists()


@pytest.mark.parametrize("typed", ["@ann lee", "+15550100", "-1001234"])
def test_a_name_that_could_be_nobodys_is_refused(typed):
    assert Environment(dibs_owner="t.me/Ann_Lee").dibs_owner
    with pytest.raises(ValueError, match="dibs_owner"):
        Environment(dibs_owner=typed)


def test_the_link_works_once_and_a_preview_does_not_spend_it(phone):
    link, client = link_in(phone.say("/login")), Client(enforce_csrf_checks=True)
    page = read(client, link)
    assert "Log in as op1" in page and not is_in(client)
    assert client.post(link).status_code == 403
    client.post(link, {"csrfmiddlewaretoken": client.cookies["csrftoken"].value})
    assert is_in(client)
    assert not is_in(entered_by(link))
    assert "used or has run out" in Client().get(link).text


def test_the_links_key_is_stored_nowhere(phone):
    signature = link_in(phone.say("/login")).split("-")[-1]
    phone.say("thanks", reply_to=phone.last)
    stored = [list(model.objects.values()) for model in (Message, SeenUpdate, OperatorLink)]
    assert signature not in str(stored)


ENDINGS = {
    "time": lambda phone, clock: clock.shift(301),
    "a newer link": lambda phone, clock: phone.say("/login"),
    "unlinking": lambda phone, clock: phone.say("/unlink"),
    "a closed account": lambda phone, clock: User.objects.update(is_active=False),
    "a new password": lambda phone, clock: User.objects.update(password="other"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_link_is_ended_by(phone, clock, ending):
    link = link_in(phone.say("/login"))
    ENDINGS[ending](phone, clock)
    assert Client().post(link).status_code == 403


@pytest.mark.parametrize("key", ["", "1", "²-a", "9" * 30, "{user}-", "{user}-" + "0" * 64])
def test_a_made_up_key_gets_nothing(phone, key):
    phone.say("/login")
    assert not is_in(entered_by(f"/admin/enter/?key={key.format(user=phone.user.pk)}"))


def test_a_repeat_before_the_link_has_left_sends_one_that_works(phone, dibs):
    update = phone.person.say("/login", deliver=False)
    dibs.post(update), phone.deliver(renumbered(update))
    (sent,) = phone.person.messages
    assert is_in(entered_by(link_in(sent["text"])))


def test_the_second_factor_is_still_asked_for(owner, settings):
    settings.REQUIRE_2FA = True
    client = entered_by(link_in(owner.say("/login")))
    assert not is_in(client)
    app = enrol(client, STEP)
    client.post(link_in(owner.say("/login")))
    assert not is_in(client)
    client.post(STEP, {"code": app.backup_codes[0]})
    assert is_in(client)


def test_an_account_that_was_linked_earlier_must_allow_it(phone, client):
    OperatorLink.objects.update(may_log_in=OperatorLink._meta.get_field("may_log_in").db_default)
    assert "allow /login there" in phone.say("/login")
    client.force_login(phone.user)
    assert "Allow /login" in read(client, PAGE)
    client.post(PAGE, {"login": "on"})
    link = link_in(phone.say("/login"))
    client.post(PAGE, {"login": "off"})
    assert not is_in(entered_by(link))


def test_the_menu_follows_the_role_and_ends_with_the_link(phone):
    def commands():
        return [each["command"] for each in phone.person.menu]

    assert "/new" in phone.say("/help") and "new" in commands()
    phone.user.groups.set([Group.objects.get(name="Viewer")])
    assert "/new" not in phone.say("/help") and commands()[:2] == ["manage", "notices"]
    phone.say("/unlink")
    assert "manage" not in commands()


def test_the_owner_keeps_their_way_in_and_a_username_is_never_used_again(
    owner, dibs, telegram, settings
):
    colleague = Phone(dibs, telegram.person(2), "Viewer")
    assert is_operator(owner)
    assert "only way in" in owner.say(f"/start {invite(account('other', 'Viewer'))}")
    settings.DIBS_OWNER = "2"
    assert "linked to the login owner" in colleague.say("/start") and not is_operator(owner)
    settings.DIBS_OWNER = "ann_lee"
    assert not is_operator(owner)
