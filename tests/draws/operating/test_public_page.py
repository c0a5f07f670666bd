import gzip
import json
import re
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import strip_tags

from bot.draws import page
from bot.draws.texts import page as public
from bot.words import rewording
from pools.actions import calling_off, erasing, running
from pools.books import open_books
from pools.draws import lists, proofs, quicknet, results, sealing
from pools.draws.models import Draw, Pick
from pools.lifecycle import change_pool, create_pool
from pools.models import Event, Holder
from pools.operating import erase
from tests.draws.operating.conftest import FIRST_ID

PAGE, PROOF = "/draws/prize/", "/draws/prize/proof.json"


def seen(**query):
    response = Client().get(PAGE, query)
    assert response.status_code == 200
    assert str(FIRST_ID)[:5] not in re.sub("[0-9a-f]{64}", "", response.text).replace("#7", "")
    return " ".join(unescape(strip_tags(response.text.partition("<body>")[2])).split())


def test_every_stage_is_told_and_the_seal_comes_before_its_round(giveaways, telegram, monkeypatch):
    pool = giveaways.make()
    assert re.search("Entries are open until .* Entries5 Prizes2", seen())
    assert "not been sealed" in Client().get(PROOF).json()["error"]
    change_pool(pool, "command", paused=True)
    assert "Paused" in seen() and "are open" not in seen()
    sealing.close_now(change_pool(pool, "command", paused=False), "command")
    assert "have yet to be sealed" in seen()

    draw = giveaways.seal()
    assert draw.round > telegram.beacon.latest
    assert "The entries are sealed" in (text := seen())
    assert draw.digest in text and str(draw.round) in text and "Winning" not in text
    assert Client().get(PROOF).json()["signature"] is None

    with monkeypatch.context() as later:
        late = results.round_time(draw) + timedelta(minutes=1)
        later.setattr(timezone, "now", lambda: late)
        assert "The draw is delayed" in seen()

    first, second = giveaways.draw()
    assert "The winners are drawn" in (text := seen())
    assert f"Winning tickets #{first}#{second} How" in text
    assert Client().get(PROOF).json()["randomness"] in text
    assert "cannot prove" in text and "Entrant" not in text


def test_only_a_test_key_is_called_a_test(giveaways, settings):
    giveaways.make()
    assert "This is a test" in seen()
    test_key, settings.DIBS_BEACON_KEY = settings.DIBS_BEACON_KEY, quicknet.PUBLIC_KEY
    assert "This is a test" not in seen()
    settings.DIBS_BEACON_KEY = test_key
    giveaways.seal()
    settings.DIBS_BEACON_KEY = quicknet.PUBLIC_KEY
    assert "This is a test" in seen()


def test_a_ticket_is_told_its_fate(giveaways):
    giveaways.make(6)
    giveaways.release(6)
    assert "#6 Excluded by the organiser" in seen(ticket="6")
    assert "#5 This ticket is in the draw" in seen(ticket="5")
    for typed in ("7", "0", "9" * 30, "nine", "\0", "1" * 5000):
        assert "There is no ticket with that number" in seen(ticket=typed)
    first, second = giveaways.draw()
    (reserve,) = (n for n in range(1, 6) if "reserve number 1." in seen(ticket=n))
    giveaways.release(first)
    assert giveaways.draw() == [second, reserve]
    assert "This ticket won!" in seen(ticket=reserve)
    assert f"#{first} Passed over: The organiser took the prize back" in seen(ticket=first)
    assert f"Passed over #{first} The organiser took the prize back" in seen()


@pytest.mark.parametrize(
    ("typed", "ticket"),
    [
        *((each, 1234) for each in ("1234", " #1,234 ", "№ 1\xa0234", "1.234", "Ticket 001234.")),
        *((each, 1234) for each in ("۱۲۳۴", "۱٬۲۳۴", "\u20681\u200e234\u2069", "１２３４")),
        *((each, None) for each in ("12 34", "1.5", "#", "²", "1 or 2")),
    ],
)
def test_a_ticket_is_read_as_people_type_it(typed, ticket):
    assert page.ticket_in(typed) == ticket


def test_every_fate_and_reason_has_words():
    assert (set(page.FATES), set(page.REASONS)) == (set(results.Fate), set(Pick.Reason))


def test_only_winners_are_named_and_never_after_an_erasure(giveaways):
    giveaways.make(show_winners=True, title="<i>Big</i>")
    first, second = giveaways.draw()
    assert re.findall(r"Entrant(\d)x", seen()) == [str(first), str(second)]
    holder = giveaways.entry(first).holder
    running.hurry(erasing.start(holder, "command"))
    Holder.objects.filter(pk=holder.pk).update(name="Entrant0x")
    Holder.objects.filter(claims__ticket=second).update(name="<script>x</script>")
    assert "Entrant" not in seen() and "<script>x</script>" in seen()
    assert not re.search("<script|<i>", Client().get(PAGE).text)


def test_calling_off_does_not_hide_the_result(giveaways):
    giveaways.make()
    first, _ = giveaways.draw()
    running.hurry(calling_off.start(giveaways.pool, "command"))
    assert "called this giveaway off" in (text := seen(ticket=first))
    assert f"#{first} Called off" in text and f"Winning tickets #{first}" in text


def test_a_restore_is_owned_up_to(giveaways):
    pool = giveaways.make()
    giveaways.seal()
    assert "restored from a backup" not in seen()
    with open_books(pool.pk, "command") as books:
        books.record(Event.Kind.RESTORED)
    assert "restored from a backup" in seen()


def test_a_long_list_is_cut_and_queries_do_not_grow(giveaways, monkeypatch):
    giveaways.make(8, capacity=6, show_winners=True)
    giveaways.draw()
    counts = []
    for listed in (6, 2):
        monkeypatch.setattr(page, "LISTED", listed)
        seen()
        lists._remembered.cache_clear()
        with CaptureQueriesContext(connection) as queries:
            text = seen(ticket=3)
        counts.append(len([query for query in queries if "bot_wording" not in query["sql"]]))
        assert (text.count("Entrant"), "lists the rest" in text) == (listed, listed == 2)
    assert counts[0] == counts[1] <= 14


@pytest.mark.parametrize(
    ("query", "accepted", "opening"),
    [
        ("?lang=fa", "de", 'lang="fa" dir="rtl"'),
        ("?lang=xx", "ja, ru;q=0.5, pt-PT;q=0.8", 'lang="pt-br" dir="ltr"'),
        ("", "ja, de;q=0", 'lang="es"'),
        ("", ";;", 'lang="es"'),
    ],
)
def test_the_language_is_the_links_then_the_browsers_then_the_pools(
    giveaways, query, accepted, opening
):
    giveaways.make(0, language="es")
    assert f"<html {opening}" in Client().get(PAGE + query, HTTP_ACCEPT_LANGUAGE=accepted).text


def test_the_operators_words_and_translated_title_are_used(giveaways):
    pool = giveaways.make(0, translations={"de": {"title": "Hauptpreis"}})
    rewording.reword(public.CHECK, "de", pool, {"other": "Nachsehen"}, "command")
    assert "Hauptpreis" in seen(lang="de") and "Nachsehen" in seen(lang="de")


def test_it_can_be_shared_by_a_cache_and_loads_nothing(giveaways, ann):
    giveaways.make()
    giveaways.draw()
    for path in (PAGE, PROOF, "/draws/PRIZE/"):
        response = ann.get(path)
        assert (response.status_code, response["Cache-Control"]) == (200, "public, max-age=5")
        assert not response.cookies and "Cookie" not in response["Vary"]
        assert Client().post(path).status_code == 405
    assert "Accept-Language" in response["Vary"]
    assert not re.search(r"src=|url\(|stylesheet", response.text) and len(response.content) < 10_000


def test_the_json_is_the_proof_and_follows_the_draw(giveaways):
    giveaways.make()
    first, _ = giveaways.draw()
    plain = Client().get(PROOF)
    assert plain.json() == proofs.proof_of(giveaways.pool)
    packed = Client().get(PROOF, HTTP_ACCEPT_ENCODING="br, gzip")
    assert json.loads(gzip.decompress(packed.content)) == plain.json()
    assert Client().get(PROOF, HTTP_ACCEPT_ENCODING="gzip;q=0").content == plain.content
    assert Client().get(PROOF, HTTP_IF_NONE_MATCH=plain["ETag"]).status_code == 304
    giveaways.release(first)
    changed = Client().get(PROOF, HTTP_IF_NONE_MATCH=plain["ETag"]).json()
    assert changed["passed_over"] == [{"ticket": first, "reason": "taken_away"}]


def test_a_draw_with_no_entries_says_so(giveaways):
    giveaways.make(0)
    assert giveaways.draw() == [] and Draw.objects.get().digest in seen()
    assert "nobody holds a prize" in seen()


def test_what_is_no_giveaway_has_no_page(db):
    create_pool("seats", "command", capacity=1)
    for slug in ("seats", "nothing", "x" * 100):
        for rest in ("", "proof.json"):
            assert Client().get(f"/draws/{slug}/{rest}").status_code == 404


def test_a_crowd_costs_one_query_for_a_look_up_and_none_for_the_rest(
    giveaways, monkeypatch, django_assert_num_queries
):
    giveaways.make(invites=2)
    giveaways.draw()
    expected = {ticket: seen(ticket=ticket) for ticket in range(1, 7)}
    monkeypatch.setattr("bot.public.pages.SHARED_SECONDS", 600)
    etags = {path: Client().get(path)["ETag"] for path in (PAGE, PROOF, f"{PAGE}?ticket=1")}
    with django_assert_num_queries(len(expected)):
        assert {ticket: seen(ticket=ticket) for ticket in expected} == expected
    assert len(set(expected.values())) == 6
    with django_assert_num_queries(1):
        for path, etag in etags.items():
            unchanged = Client().get(path, headers={"If-None-Match": etag})
            assert (unchanged.status_code, unchanged.content) == (304, b"")
            assert "max-age=5" in unchanged["Cache-Control"]
    for path in etags:
        packed = Client().get(path, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed.content) == Client().get(path).content


def test_a_crowd_is_told_what_the_bot_tells_each_entrant(giveaways):
    pool = giveaways.make(invites=2)
    giveaways.release(5)
    for step in (lambda: None, giveaways.seal, giveaways.draw):
        step()
        pool = giveaways.pool
        for ticket in range(7):
            quick = results.result_for_a_crowd(pool, results.draw_of(pool), ticket)
            assert quick == results.result_of(pool, ticket)


def test_an_erasure_changes_the_page_for_a_reader_who_has_the_old_one(giveaways):
    giveaways.make(show_winners=True)
    holder = giveaways.entry(giveaways.draw()[0]).holder
    etag = Client().get(PAGE)["ETag"]
    erase(holder, "command")
    again = Client().get(PAGE, headers={"If-None-Match": etag})
    assert again.status_code == 200 and holder.name not in again.text
