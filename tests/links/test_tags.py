import json
import re
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.registration import own_username
from pools.admin.display import page_of
from pools.claiming import claim_slot
from pools.exports.files import claims_json
from pools.links import counting
from pools.links.payloads import destinations, tagged
from pools.models import Claim
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import listed, under
from tests.pools.rig import ACTOR, cancel, make_pool
from tests.support.driver import buttons

CLUB = -1001234
LINK = "https://t.me/DibsSandboxBot?start="


def sources():
    return list(Claim.objects.order_by("pk").values_list("pool__slug", "source"))


@pytest.mark.parametrize(
    "text", ["/start drop--news", "/start Drop--NEWS", f"{LINK}drop--news", "/claim drop--news"]
)
def test_a_claim_keeps_the_tag_of_its_link(dibs, ann, text):
    pool = make_pool()
    assert "You got it" in dibs.say(ann, text)[0]["text"]
    dibs.say(ann, "/start drop--other")
    assert sources() == [("drop", "news")]
    assert json.loads("".join(claims_json(pool, with_codes=False)))[0]["source"] == "news"


@pytest.mark.parametrize("payload", ["drop--", "drop---x", "--x", "nope--x", "drop--" + "x" * 59])
def test_what_is_no_tagged_link_names_no_pool(dibs, ann, payload):
    make_pool()
    assert "no pool by that name" in dibs.say(ann, f"/start {payload}")[0]["text"]


def test_a_pools_own_link_keeps_its_meaning_and_every_tagged_link_leads_back():
    slugs = ["a", "a-", "a--", "a--b", "a--b--a", "-", "b" * 48, "dibs-" + "a" * 43]
    pools = [make_pool(slug=slug) for slug in slugs]
    assert destinations(slugs) == {pool.slug: (pool, "", "") for pool in pools}
    made = []

    @settings(derandomize=True, database=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(pools), st.text("ab-_B", min_size=1, max_size=16))
    def check(pool, tag):
        try:
            made.append(payload := tagged(pool, tag))
        except ValidationError:
            return
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", payload)
        assert destinations([payload])[payload] == (pool, tag.lower(), "")

    check()
    assert len(made) > 20


def test_a_new_pool_cannot_take_over_a_campaigns_link():
    claim_slot(make_pool(), "tg:1", ACTOR, source="news")
    with pytest.raises(ValidationError, match="is the link of drop with the tag news"):
        make_pool(slug="drop--news")


def test_a_tag_costs_no_statement_and_a_plain_claim_reads_no_link(dibs):
    make_pool(9)
    statements = []
    for number, text in enumerate(["/start drop", "/start drop", "/start drop--news"], 1):
        with CaptureQueriesContext(connection) as made:
            dibs.post(dibs.telegram.person(number).say(text, deliver=False))
        statements.append(len(made))
        assert not [query for query in made if "personallink" in query["sql"]]
    assert statements[1] == statements[2]


@pytest.mark.parametrize(("slug", "kept"), [("drop", "newsletter"), ("d" * 48, "")])
def test_the_tag_and_the_party_outlast_a_required_chat(dibs, ann, slug, kept):
    dibs.telegram.add_chat(CLUB, username="theclub")
    make_pool(5, slug, required_chat=str(CLUB), max_party=3)
    (refusal,) = dibs.say(ann, f"/claim {slug}--newsletter 2")
    assert not Claim.objects.exists()
    ann.join(CLUB, deliver=False)
    dibs.press(ann, buttons(refusal)["Try again"])
    assert Claim.objects.values_list("source", "party").get() == (kept, 2)


def test_the_tag_outlasts_a_choice_of_size_a_lapse_and_a_late_payment(dibs, ann, time_machine):
    make_pool(5, price_stars=5, max_party=2)
    (question,) = dibs.say(ann, "/start drop--news")
    dibs.press(ann, buttons(question)["2 seats"])
    for pays in (False, True):
        invoice = ann.messages[-1]
        time_machine.move_to(Claim.objects.get(state="held").expires_at)
        dibs.drain()
        if pays:
            dibs.post(ann.charge(invoice, deliver=False))
        else:
            dibs.press(ann, buttons(ann.messages[-1])["Claim again"])
    assert list(Claim.objects.values_list("source", "party")) == [("news", 2)] * 3


def test_the_pools_page_counts_by_tag(operator, monkeypatch):
    monkeypatch.setattr(counting, "TAGS_SHOWN", 2)
    pool = make_pool(6, max_party=3, waitlist=True)
    came = [("a", 3), ("a", 1), ("b", 1), ("b", 2), ("c", 1), ("", 1), ("a", 2), ("d", 3)]
    for number, (source, party) in enumerate(came[:4]):
        claim_slot(pool, f"tg:{number}", ACTOR, party, source)
    cancel(pool, 1)
    for number, (source, party) in enumerate(came[4:], 4):
        claim_slot(pool, f"tg:{number}", ACTOR, party, source)
    for page in (page_of(pool), under(pool, "sources/")):
        assert [tuple(row.values()) for row in operator.get(page).context["sources"]] == [
            *(("a", 3, 3, 2), ("b", 2, 3, 0), (None, 2, 0, 4), ("", 1, 0, 1))
        ]
    assert len(listed(logged_in("vic", "Viewer"), "claim", source__exact="a")) == 3


def test_a_giveaway_counts_its_tickets_by_tag(dibs, operator, ann):
    pool = make_pool(is_draw=True, closes_at=timezone.now() + timedelta(days=1))
    for text in ("/start drop", "/cancel drop", "/start drop--news"):
        dibs.say(ann, text)
    assert sources() == [("drop", "news")]
    assert ">news</a>" in read(operator, page_of(pool))


def test_the_admin_and_the_command_make_a_link(dibs, operator, capsys):
    pool, _ = make_pool(), make_pool(slug="drop--vip")
    own_username()
    assert f'value="{LINK}drop--news"' in read(operator, under(pool, "links/?source=+News"))
    call_command("makelink", "drop", "--source", "News")
    assert capsys.readouterr().out == f"{LINK}drop--news\n"
    for tag, why in [("a b", "only a-z"), ("x" * 59, "can have 58"), ("vip", "link of the pool")]:
        assert why in read(operator, under(pool, f"links/?source={tag}"))
        with pytest.raises(CommandError, match=why):
            call_command("makelink", "drop", "--source", tag)


def test_the_api_takes_a_tag_and_filters_by_it(api):
    api.create(capacity=5)
    for holder, source in [("a", "News"), ("b", "")]:
        assert api.post("pools/seats/claims/", {"holder": holder, "source": source}).json()["id"]
    (found,) = api.get("pools/seats/claims/", source="news").json()["results"]
    assert (found["holder"], found["source"], found["ref"]) == ("a", "news", "")
    refused = api.post("pools/seats/claims/", {"holder": "c", "source": "a b"})
    assert list(refused.json()["error"]["fields"]) == ["source"]
