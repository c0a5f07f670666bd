"""The admin's page of texts, and the command that does the same."""

import io
from datetime import timedelta
from html import unescape

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.utils import timezone

from bot.models import Wording
from bot.words.phrases import rewordable_phrases
from pools.admin.display import page_of
from pools.events.series import repeat
from pools.lifecycle import create_pool
from tests.config.accounts import logged_in, read, told
from tests.pools.admin.pages import Fields, fields, submit

TEXTS = "/admin/bot/wording/"
WON = f"{TEXTS}text/cards.won/?language=de"
LEFT = f"{TEXTS}text/posts.left/?language=ru"


@pytest.fixture
def olga(db):
    return logged_in("olga", "Operator")


@pytest.fixture
def gig(dibs):
    return create_pool("gig", "test", title="<Gig>", capacity=5)


def news(dibs, number):
    return dibs.say(dibs.telegram.person(number, language_code="de"), "/claim gig")[0]["text"]


def reword(*arguments):
    call_command("reword", *arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_the_list_previews_every_text(olga):
    page = read(olga, f"{TEXTS}?language=de")
    assert [name for name in rewordable_phrases() if f"/text/{name}/" not in page] == []
    assert "Ein Platz bei <b>Spring meetup</b> gehört dir." in page
    assert "Broken" not in page


def test_a_pools_page_leads_to_its_own_texts(olga, gig):
    query = f"?language=en&pool={gig.pk}"
    assert TEXTS + query in unescape(read(olga, page_of(gig)))
    page = read(olga, TEXTS + query)
    assert "A slot in <b>&lt;Gig&gt;</b> is yours." in page
    assert "chat.help" not in page
    assert olga.get(f"{TEXTS}text/chat.help/{query}").status_code == 404


@pytest.mark.parametrize("rest", ["?language=xx", "?pool=9", "?pool=x", "text/no.such/"])
def test_an_address_that_names_nothing(olga, rest):
    assert olga.get(TEXTS + rest).status_code == (404 if "text" in rest else 400)


def test_a_text_is_saved_once_sent_and_reset_and_its_history_stays(olga, dibs, gig):
    own = f"{WON}&pool={gig.pk}"
    assert "saved" in told(submit(olga, WON, other="Für alle"))
    assert "Changed for the whole bot" in read(olga, f"{TEXTS}?language=de&pool={gig.pk}")
    form = fields(olga, own) | {"other": "Ja!\r\n<i>{title}</i>"}
    olga.post(own, form)
    assert "sent twice" in olga.post(own, form, follow=True).text
    assert news(dibs, 1) == "Ja!\n<Gig>"
    entry = LogEntry.objects.latest("pk")
    assert fields(olga, entry.get_admin_url())["other"] == form["other"]

    assert "is reset" in told(submit(olga, own, reset="yes"))
    assert news(dibs, 2) == "Für alle"
    history = unescape(read(olga, own).partition("<h2>History")[2])
    assert (history.count("by olga"), history.count("Reset.")) == (2, 1)
    assert "Ja!\n<i>{title}</i>" in history
    assert olga.get(entry.get_admin_url()).url == TEXTS


def test_the_row_of_a_retired_text_leads_to_the_list(olga):
    row = Wording.objects.create(name="cards.gone", language="de", forms={"other": "Weg"})
    answer = olga.get(f"{TEXTS}{row.pk}/change/")
    assert answer.url == f"{TEXTS}?language=de&pool="
    assert "The text cards.gone is gone" in told(answer)


def test_a_refusal_names_the_plural_form_and_keeps_what_was_typed(olga):
    assert fields(olga, LEFT)["few"] == "Осталось {count} места из {capacity}"
    typed = {"one": "{count} ключ", "few": "<b>{count} ключа", "many": "{count} ключей"}
    refused = submit(olga, LEFT, **typed)
    assert list(refused.context["form"].errors) == ["few"]
    assert typed.items() <= Fields(refused.text).values.items()
    assert not Wording.objects.exists()


def test_the_preview_shows_each_plural_form_or_the_flaw_and_saves_nothing(olga):
    path = LEFT.replace("?", "preview/?")
    typed = {"one": "{count} ключ", "few": "<b>{count}</b> ключа", "many": "{count} ключей"}
    shown = olga.post(path, typed).text
    assert all(words in shown for words in ("1 ключ<", "<b>2</b> ключа", "5 ключей"))
    assert "{cuont} is not a placeholder" in olga.post(path, typed | {"one": "{cuont}"}).text
    assert "<script>" not in olga.post(path, typed | {"one": "<script>"}).text
    assert not Wording.objects.exists()


def test_another_operators_change_is_shown_before_it_is_replaced(olga):
    stale = fields(olga, WON)
    submit(logged_in("omar", "Operator"), WON, other="Seins")
    refused = olga.post(WON, stale | {"other": "Meins"})
    assert all(words in refused.text for words in ("Someone else changed", "Seins", "by omar"))
    assert Wording.objects.get().forms == {"other": "Seins"}
    olga.post(WON, Fields(refused.text).values)
    assert Wording.objects.get().forms == {"other": "Meins"}


def test_the_page_shows_at_once_what_another_process_has_saved(olga, monkeypatch):
    submit(olga, WON, other="Alt")
    assert fields(olga, WON)["other"] == "Alt"
    Wording.objects.update(forms={"other": "Neu"}, changed_at=timezone.now())
    assert fields(olga, WON)["other"] == "Neu"


def test_a_viewer_reads_and_a_stranger_does_not(olga):
    submit(olga, WON, other="Meins")
    viewer, stranger = logged_in("vic", "Viewer"), logged_in("sam")
    page = read(viewer, WON)
    assert ("Meins" in page, ">Save<" in page, ">Reset<" in page) == (True, False, False)
    for change in ({"other": "Seins"}, {"reset": "yes"}):
        assert viewer.post(WON, change).status_code == 403
    assert Wording.objects.get().forms == {"other": "Meins"}
    paths = (TEXTS, WON, WON.replace("?", "preview/?"))
    assert {stranger.get(path).status_code for path in paths} == {403}


def test_the_command_shows_sets_and_resets(dibs, gig):
    assert reword().count("== ") == len(rewordable_phrases())
    scope = ("cards.won", "--language=de", "--pool=gig")
    assert reword(*scope, "--text=Ja, {title}") == (
        "== cards.won (Message) {title} {name}\nJa, {title}\n"
    )
    assert news(dibs, 1) == "Ja, <Gig>"
    assert "Geschafft!" in reword(*scope, "--reset")
    assert "one: A {count}\nother: B" in reword("posts.left", "--text=A {count}", "--text=B")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cards.wno"], "Name one of the texts"),
        (["--reset"], "Name one of the texts"),
        (["cards.won", "--text="], "empty"),
        (["cards.won", "--text={x}"], "not a placeholder"),
        (["cards.won", "--language=ja"], "does not speak ja"),
        (["posts.left", "--language=ru", "--text=x"], "each of: one, few, many"),
    ],
)
def test_the_command_refuses(db, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        reword(*arguments)
    assert not Wording.objects.exists()


def test_a_text_that_is_empty_for_one_pool_breaks_no_page_and_no_invoice(olga, shop, ann):
    name = "payments.invoice"
    reword(name, "--text", "{description}")
    scope = f"?language=en&pool={shop.pool.pk}"
    for url in (f"{TEXTS}{scope}", f"{TEXTS}text/{name}/{scope}"):
        assert "the built-in text is sent instead" in read(olga, url)
    preview = olga.post(f"{TEXTS}text/{name}/preview/{scope}", {"other": "{description}"})
    assert [preview.status_code, olga.get(page_of(shop.pool)).status_code] == [200, 200]
    assert "10 minutes" in shop.invoice(ann)["invoice"]["description"]


def test_a_dates_words_are_for_it_alone_or_for_the_later_dates_too(olga, dibs):
    first = create_pool("gig", "test", capacity=5, starts_at=timezone.now() + timedelta(days=2))
    repeat(first, "FREQ=WEEKLY", "test")
    page, later = f"{WON}&pool={first.pk}", Wording.objects.exclude(pool=first)
    assert "This and all later dates" in read(olga, page)
    assert "alone" in told(olga.post(page, {"other": "Eins", "later": "False"}))
    assert not later.exists()
    olga.post(page, {"other": "Zwei", "later": "True"})
    assert {row.forms["other"] for row in later} == {"Zwei"}
    assert "all that follow" in reword(
        "cards.won", "--language=de", "--pool=gig", "--reset", "--later"
    )
    assert not Wording.objects.exists()
