"""Naming several required chats in the command, the API and the admin."""

import pytest
from django.core.management import CommandError, call_command

from pools.lifecycle import copy_pool, create_pool
from pools.models import Pool
from pools.models.required import read_fields
from tests.pools.api.caller import Caller, error_of

pytestmark = pytest.mark.django_db

A, B = "https://t.me/+a", "https://t.me/+b"
THREE = [("@news", A), ("-1002", B), ("@shop", "")]
AS_JSON = [{"chat": chat, "join_url": link} for chat, link in THREE]
ELEVEN = [f"@chat{n}" for n in range(11)]


def stored(slug="seats"):
    return Pool.objects.get(slug=slug).requirements


def create(flags):
    flags = flags.replace("-c ", "--require-chat ").replace("-j ", "--join-url ")
    call_command("createpool", "seats", "--capacity=1", *flags.split())


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (f"-c @news -j {A} -c -1002 -j {B} -c t.me/shop", THREE),
        (f"-j {A} -c @news", THREE[:1]),
        (f"-c @news -c https://t.me/NEWS/5 -j {A} -c tg://resolve?domain=News", THREE[:1]),
        ("-c t.me/c/7/1 -c -1000000000007 -c -01000000000007", [("-1000000000007", "")]),
        (" ".join(f"-c {c}" for c in [*ELEVEN[:10], "@CHAT3"]), [(c, "") for c in ELEVEN[:10]]),
    ],
)
def test_the_command_keeps_each_chat_once_with_its_link(flags, expected):
    create(flags)
    assert stored() == expected
    copy_pool(Pool.objects.get(), "copy", "test")
    assert stored("copy") == expected


def test_the_command_takes_the_released_keywords():
    call_command("createpool", "seats", capacity=1, require_chat="@news", join_url=A)
    assert stored() == THREE[:1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (" ".join(f"-c {chat}" for chat in ELEVEN), "at most 10 chats, and these are 11"),
        (f"-c @news -c @shop -j {A} -j {B}", "right after its own --require-chat"),
        (f"-c @news -c {B}", r"\+b”: That is an invite link"),
        ("-c @news -c @shop -j http://localhost/", "@shop”: .* no dot"),
    ],
)
def test_the_command_says_what_is_wrong(flags, cause):
    with pytest.raises(CommandError, match=cause):
        create(flags)
    assert not Pool.objects.exists()


@pytest.fixture
def pool():
    return create_pool("seats", "test", capacity=1, **read_fields(AS_JSON))


def test_the_api_writes_and_reads_the_whole_list():
    api = Caller("shop")
    made = api.create(required_chats=[*AS_JSON[:2], "t.me/shop", "@Shop"])
    assert (made["required_chat"], made["join_url"]) == THREE[0]
    assert made["required_chats"] == AS_JSON
    sent_back = {name: made[name] for name in ("required_chat", "join_url", "required_chats")}
    assert api.change(**sent_back).json() == made
    error_of(api.claim("ann"), 409, "gated")
    assert api.change(required_chats=[]).json()["required_chat"] == ""
    assert stored() == []


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"title": "New"}, THREE),
        ({"required_chat": "@other"}, [("@other", A), *THREE[1:]]),
        ({"required_chat": ""}, THREE[1:]),
        ({"required_chat": "-1002"}, THREE[1:]),
        ({"join_url": ""}, [("@news", ""), *THREE[1:]]),
    ],
)
def test_the_released_fields_are_the_first_chat_and_leave_the_others(pool, change, expected):
    answer = Caller("shop").change(**change).json()
    assert (answer["required_chat"], answer["join_url"]) == expected[0]
    assert stored() == expected


@pytest.mark.parametrize(
    ("chats", "cause"),
    [
        (ELEVEN, "at most 10"),
        ("@news", "Give a list"),
        ([-1002], "Give a list"),
        ([{"chat": "@news", "link": A}], "Give a list"),
        ([{"chat": "@news", "join_url": None}], "Give a list"),
        ([{"chat": {"id": 1}}], "nested"),
        (["@news", "news"], "“news”: Give the chat's @username"),
        (["@news", ""], "Give the chat's @username"),
        ([{"chat": "@news", "join_url": f"{A}\0"}], "cannot hold"),
        ([{"chat": "@news", "join_url": A.ljust(201, "a")}], "200 characters"),
    ],
)
def test_the_api_refuses_a_bad_list_and_changes_nothing(pool, chats, cause):
    error = error_of(Caller("shop").change(required_chats=chats), 400, "invalid")
    assert cause in error["fields"]["required_chats"][0]
    assert stored() == THREE


def test_the_api_does_not_guess_between_two_first_chats(pool):
    response = Caller("shop").change(required_chat="@other", required_chats=AS_JSON)
    assert "one or the other" in error_of(response, 400, "invalid")["fields"]["required_chat"][0]
