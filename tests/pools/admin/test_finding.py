"""Find a person."""

import pytest
from django.contrib.auth.models import User

from pools.access.rules import limit
from pools.models import Holder
from pools.operating import grant
from tests.config.accounts import logged_in
from tests.pools.admin.pages import listed
from tests.pools.rig import ACTOR, make_pool

PEOPLE = {
    "tg:1": ("Пётр МакДональд", "petya_m"),
    "tg:2": ("Ann Lee (R&D)", "ann_lee"),
    "tg:3": ("علی", "ann_lee2"),
}


@pytest.fixture
def people(db):
    Holder.objects.bulk_create(Holder(key=k, name=n, username=u) for k, (n, u) in PEOPLE.items())


def found(client, term):
    return sorted(holder.telegram_id for holder in listed(client, "holder", q=term))


@pytest.mark.both
def test_by_parts_of_a_name_in_any_case_or_by_a_link(people, vic):
    expected = {
        **{term: [1] for term in ("макдон", "ДОНАЛЬД петр", "PETY", "tg://user?id=1")},
        **{term: [2] for term in ("lee ann (r", "@Ann_Lee", "2", "https://t.me/ann_lee")},
        **{term: [2] for term in ("ann_lee.t.me", "t.me/Ann_Lee?profile")},
        **{term: [2] for term in ("tg://resolve?domain=ann_lee", "web.telegram.org/k/#@ann_lee")},
        "علي": [3],
        "ann_l": [2, 3],
        **{
            term: [] for term in ("п.тр", "пётр lee", "я(*\\", "%", "t.me/", "t.me/+abc", "я " * 99)
        },
    }
    assert {term: found(vic, term) for term in expected} == expected


def test_a_limited_login_finds_only_its_own_people(people):
    client = logged_in("pat", "Operator")
    grant(make_pool(slug="mine"), "tg:3", ACTOR)
    limit(User.objects.get(username="pat"), ["mine"])
    assert [found(client, term) for term in ("ann_l", "t.me/ann_lee", "пётр")] == [[3], [], []]


def test_a_viewer_cannot_tell_whose_a_code_is(people, ann, vic):
    grant(make_pool(codes=["t.me/secret_room"]), "tg:1", ACTOR)
    assert (found(ann, "t.me/secret_room"), found(vic, "t.me/secret_room")) == ([1], [])
