"""Inviting friends, and named prizes, as entrants meet them."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from bot.models import Message
from pools import operating
from pools.draws import results
from pools.draws.proofs import proof_of
from pools.lifecycle import change_pool
from pools.models import Holder
from tests.config.accounts import logged_in, read
from tests.draws.chat.conftest import CHANNEL
from tests.pools.admin.pages import listed
from tests.pools.api.caller import Caller

PRIZES = [{"name": "A <console>", "count": 1}, {"name": "Game key", "count": 2}]


def chances(gift, ticket=1):
    return results.result_of(gift.pool, ticket).chances


def follow(gift, ticket=1, person=None):
    person = person or gift.person()
    gift.dibs.say(person, f"/start gift--by_{ticket}")
    return person


def test_an_entrant_shares_their_link_and_sees_their_chances(gift, dibs):
    assert "adds a chance, up to 2 more" in gift.open(invites=2).post["text"]
    ann = gift.person(started=True)
    assert gift.press(ann)["text"].endswith("Press again for your link to invite friends.")
    assert gift.press(ann)["url"].endswith("?start=gift")
    (card,) = dibs.say(ann, "/start gift")
    share = urlsplit(card["reply_markup"]["inline_keyboard"][0][0]["url"])
    (link,) = parse_qs(share.query)["url"]
    assert share[1:3] == ("t.me", "/share/url") and link.endswith("?start=gift--by_1")
    assert (
        "Your chances: 1. With friends you can have up to 3." in card["text"]
        and link in card["text"]
    )
    friends = [follow(gift) for _ in range(3)]
    assert "Your chances: 3." in dibs.say(ann, "/mine")[0]["text"]
    assert {gift.claim(friend).source for friend in friends} == {"invitation"}
    page = Client().get("/draws/gift/", {"ticket": 1}).text
    assert "Its chances: 3" in page and "cannot show that the friends are real" in page


def test_a_friend_counts_once_for_one_inviter_and_only_if_new(gift, dibs):
    ann, bob = gift.open(invites=5).enter(2).people
    for person, ticket in ((ann, 1), (bob, 1), (None, 3), (None, 99)):
        follow(gift, ticket, person)
    dibs.say(bob, "/cancel gift")
    follow(gift, 1, bob)
    assert [chances(gift, ticket) for ticket in range(1, 5)] == [1] * 4
    friend = follow(gift)
    follow(gift, 1, friend)
    dibs.say(friend, "/cancel gift")
    assert chances(gift) == 1
    follow(gift, 2, friend)
    assert (chances(gift, 1), chances(gift, 2)) == (2, 1)


def test_a_friend_who_joins_the_channel_and_presses_the_post_counts(gift):
    gift.open(invites=5, required_chat=str(CHANNEL)).enter(1)
    friend = follow(gift, person=gift.telegram.person(900))
    assert chances(gift) == 1
    friend.join(CHANNEL, deliver=False)
    gift.press(friend)
    assert chances(gift) == 2


def test_the_seal_has_the_friends_who_are_still_in_and_no_later_ones(gift):
    gift.open(invites=5).enter(1)
    stays, banned_before, banned_after = (follow(gift) for _ in range(3))
    follow(gift, gift.claim(banned_before).ticket)
    operating.set_banned(gift.claim(banned_before).holder, True, "test")
    gift.seal()
    operating.set_banned(gift.claim(banned_after).holder, True, "test")
    follow(gift, gift.claim(stays).ticket)
    gift.wait(70)
    assert proof_of(gift.pool)["chances"] == {"1": 3} and chances(gift) == 3
    assert Client().get("/draws/gift/proof.json").json() == proof_of(gift.pool)


def test_invitations_do_not_go_with_personal_links(gift):
    with pytest.raises(ValidationError, match="personal links only"):
        change_pool(gift.open(invites=1).pool, "test", personal_only=True)


def test_the_operator_finds_entries_by_their_signs(gift):
    gift.open(invites=5).enter(1).enter(2, started=False)
    gift.clock.shift(3600)
    for _ in range(3):
        follow(gift)
    Holder.objects.update(username="")
    Holder.objects.filter(claims__ticket__in=[1, 2]).update(username="named")
    client, here = logged_in("ann", "Operator"), {"pool__id__exact": gift.pool.pk}

    def found(sign):
        return sorted(claim.ticket for claim in listed(client, "claim", **here, sign=sign))

    assert [found(sign) for sign in ("nameless", "unopened", "both", "by:1")] == [
        *([3, 4, 5, 6], [2, 3], [3], [4, 5, 6])
    ]
    page = read(client, f"/admin/pools/claim/?pool__id__exact={gift.pool.pk}")
    assert "Invited by #1 (3)" in page
    minutes = re.findall(r"sign=minute%3A(\d+)", page)
    assert sorted(found(f"minute:{minute}") for minute in minutes) == [[1, 2, 3], [4, 5, 6]]
    gift.seal()
    assert found("nameless") == []


def test_place_and_prize_are_shown_everywhere(gift, dibs):
    gift.open(capacity=0, prizes=PRIZES, show_winners=True, collect_seconds=600)
    assert "3 prizes\n1. A <console>\n2–3. Game key\n\nEntries: 0\n" in gift.post["text"]
    for name in ("Mia", "Noa", "Ola"):
        gift.press(gift.person(name, started=True))
    assert "2–3. Game key" in dibs.say(gift.people[0], "/mine")[0]["text"]
    first, second, _ = order = gift.draw()
    a, b, c = (f"#{gift.claim(each).ticket} – {gift.claim(each).holder.name}" for each in order)
    assert f"1. A <console>: {a}\n2. Game key: {b}\n3. Game key: {c}\n" in gift.post["text"]
    assert gift.news(first)[-1].endswith("Place 1: A <console>")
    assert dibs.say(second, "/start gift")[0]["text"].endswith("Place 2: Game key")
    assert dibs.say(second, "/mine")[0]["text"].endswith("Place 2: Game key")
    page = Client().get("/draws/gift/", {"ticket": gift.claim(first).ticket}).text
    assert page.count("Place 1: A &lt;console&gt;") == 2
    assert "Game key" in Client().get("/p/gift/").text
    client = logged_in("ann", "Operator")
    assert "A &lt;console&gt;<br>" in read(client, f"/admin/pools/pool/{gift.pool.pk}/draw/")
    assert "won place 2: Game key" in read(client, "/admin/pools/claim/")
    winners = Caller("shop").get("pools/gift/draw/winners/").json()["results"]
    assert [(each["prize_place"], each["prize"]) for each in winners] == [
        *((1, "A <console>"), (2, "Game key"), (3, "Game key"))
    ]
    name = gift.claim(first).holder.name
    operating.erase(gift.claim(first).holder, "test")
    assert name not in json.dumps(list(Message.objects.values_list("params")))
