"""Broadcasts, support texts and pools in several languages."""

import io

import pytest
from django.core.management import CommandError, call_command

from bot import registration
from bot.broadcasts.models import Broadcast
from bot.models import Message, SupportTexts
from bot.outbox import unknown
from bot.posts import texts
from bot.posts.publishing import announce
from bot.sandbox import Cut
from bot.words import rewording
from pools.admin.display import page_of
from pools.lifecycle import change_pool, create_pool
from pools.models import Pool
from tests.config.accounts import logged_in, read, told
from tests.pools.admin.pages import Fields, fields, submit

CHANNEL = -1001234
BROADCASTS, SUPPORT = "/admin/bot/broadcast/", "/admin/bot/supporttexts/"
VERSIONS = ("--translated-text", "de", "<b>Neu</b>", "--translated-text", "pt", "Novo")


@pytest.fixture
def olga(db):
    return logged_in("olga", "Operator")


@pytest.fixture
def people(dibs):
    tags = ["de-AT", "pt", "ja", "ru"]
    crowd = [dibs.telegram.person(n, language_code=tag) for n, tag in enumerate(tags, 1)]
    for person in crowd:
        dibs.say(person, "/start")
    return crowd


def broadcast(*flags):
    call_command("broadcast", "--key=hello", *flags, stdout=(out := io.StringIO()))
    return out.getvalue()


def copies(dibs, people):
    dibs.drain()
    news = ("News", "Neu", "Novo")
    return [[m["text"] for m in person.messages if m["text"] in news] for person in people]


def test_each_gets_one_copy_in_the_language_that_they_read_when_it_leaves(dibs, people):
    said = broadcast("--text=News", *VERSIONS)
    assert "4 recipients (German 1, English 1, Portuguese 1, Russian 1)" in said
    dibs.post(people[1].say("/language es", deliver=False))
    dibs.post(people[3].say("/language de", deliver=False))
    assert "another text" in broadcast("--text=News", "--translated-text", "es", "Nuevo")
    assert copies(dibs, people) == [["Neu"], ["News"], ["News"], ["Neu"]]
    assert people[0].messages[-1]["entities"][0]["type"] == "bold"
    sent = Message.objects.filter(kind="broadcast").order_by("chat_id")
    assert [copy.content["text"] for copy in sent] == ["Neu", "News", "News", "Neu"]


def test_a_reply_proves_a_version_and_a_resend_is_in_the_present_language(dibs, people):
    broadcast("--text=News", *VERSIONS)
    dibs.telegram.fail("sendMessage", Cut(accepted=True), times=4)
    dibs.drain()
    dibs.say(people[0], "Danke", reply_to=people[0].messages[-1])
    rows = Message.objects.filter(kind="broadcast").order_by("chat_id")
    assert [row.state for row in rows] == ["sent", "unknown", "unknown", "unknown"]
    dibs.say(people[2], "/language pt")
    assert unknown.resend(rows.get(chat_id=3), "test")
    assert copies(dibs, people) == [["Neu"], ["Novo"], ["News", "Novo"], ["News"]]


def test_the_command_previews_and_tests_versions(dibs, people):
    assert "News\n\nIn German:\nNeu\n\n" in broadcast("--text=News", *VERSIONS, "--preview")
    broadcast("--text=News", *VERSIONS, "--test=1")
    broadcast("--text=News", *VERSIONS, "--test=3", "--language=pt-br")
    assert copies(dibs, people) == [["Neu"], [], ["Novo"], []]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--text=News", "--translated-text", "de", "<b>Neu"], "in German: .*never closed"),
        (["--text=News", "--translated-text", "ja", "x"], "does not speak ja"),
        (["--text=News", "--language=de"], "limits no audience"),
        (VERSIONS, "Give --text too"),
    ],
)
def test_the_command_refuses(db, flags, cause):
    with pytest.raises(CommandError, match=cause):
        broadcast(*flags)
    assert not Broadcast.objects.exists()


def test_versions_are_written_tested_and_confirmed_in_the_admin(olga, dibs, people):
    refused = submit(olga, f"{BROADCASTS}add/", text="News", text_de="<b>Neu", text_pt_br="Novo")
    assert list(refused.context["adminform"].form.errors) == ["text_de"]
    page = olga.post(f"{BROADCASTS}add/", Fields(refused.text).values | {"text_de": "Alt"}).url
    start, test = (page.replace("change/", f"do/{name}/") for name in ("start", "send_test"))
    assert "German 1; English 1 (main text); Portuguese 1;" in read(olga, page)
    typed = {"text": "News", "text_de": "<i>Neu</i>", "focus": "text_de"}
    assert "<i>Neu</i>" in olga.post(f"{BROADCASTS}preview/", typed).text

    seen = fields(olga, start)
    submit(olga, page, text_de="Neu", text_pt_br="")
    assert "just been edited" in olga.post(start, seen).text
    for chat, version in (("1", ""), ("1", "main"), ("3", "de")):
        told(olga.post(test, {"to": chat, "version": version}))
    assert copies(dibs, people) == [["Neu", "News"], [], ["Neu"], []]
    assert "edited since" not in read(olga, page)
    assert "In German" in read(olga, start)
    submit(olga, start)
    assert [each[-1] for each in copies(dibs, people)] == ["Neu", "News", "News", "News"]


def test_the_support_texts_have_versions_and_two_operators_keep_theirs(olga, dibs, people):
    stale = fields(olga, SUPPORT)
    submit(olga, SUPPORT, terms="Terms", paysupport="Write", terms_de="<AGB>")
    olga.post(SUPPORT, stale | {"terms_pt_br": "Termos"})
    assert "changed this to “&lt;AGB&gt;”" in olga.post(SUPPORT, stale | {"terms_de": "Mein"}).text
    answers = [dibs.say(person, "/terms")[0]["text"] for person in people]
    assert answers == ["<AGB>", "Termos", "Terms", "Terms"]
    assert dibs.say(people[0], "/paysupport")[0]["text"] == "Write"
    assert "German: <bdi>&lt;AGB&gt;</bdi>" in read(logged_in("vic", "Viewer"), SUPPORT)
    submit(olga, SUPPORT, terms_de="")
    assert SupportTexts.current().translations == {"pt-br": {"terms": "Termos"}}


def test_a_pools_form_saves_only_the_translations_that_were_edited(olga):
    typed = {"title": "Gig", "slug": "gig", "language": "de", "title_de": "Konzert"}
    told(submit(olga, "/admin/pools/pool/add/", **typed))
    page = page_of(Pool.objects.get())
    stale = fields(olga, page)
    assert (stale["language"], stale["title_de"]) == ("de", "Konzert")
    submit(olga, page, title_de="Auftritt", description_de="Laut.\r\nLang.")
    told(olga.post(page, stale | {"title_pt_br": "Show"}))
    refused = olga.post(page, stale | {"title_de": "Meins"})
    assert "Someone else changed this to “Auftritt”" in refused.text
    told(olga.post(page, Fields(refused.text).values))
    assert "at most 100 characters" in submit(olga, page, title_fa="x" * 101).text
    assert Pool.objects.get().translations == {
        "de": {"title": "Meins", "description": "Laut.\nLang."},
        "pt-br": {"title": "Show"},
    }
    assert "Portuguese: <bdi>Show</bdi>" in read(logged_in("vic", "Viewer"), page)


def test_a_post_follows_its_language_its_translation_and_its_words(dibs, shop, time_machine):
    pool = create_pool("gig", "test", title="Gig", capacity=2)
    registration.refresh_profile()
    dibs.telegram.add_chat(CHANNEL)
    announce(pool, CHANNEL, "test")
    dibs.drain()

    def after(seconds):
        time_machine.shift(seconds)
        dibs.drain()
        return dibs.telegram.messages(CHANNEL)[0]["text"].split("\n")[:3:2]

    change_pool(pool, "test", language="de")
    assert after(6) == ["Gig", "Noch 2 Plätze von 2 frei"]
    change_pool(pool, "test", translations={"de": {"title": "Konzert"}})
    assert after(6) == ["Konzert", "Noch 2 Plätze von 2 frei"]
    # Until the pool's last change is no reason to look at the post any more.
    after(600)
    rewording.reword(texts.LEFT, "de", pool, {"one": "Eins", "other": "Noch {count}"}, "test")
    assert after(6) == ["Konzert", "Noch 2"]
    rewording.reset(texts.LEFT, "de", pool)
    assert after(6) == ["Konzert", "Noch 2 Plätze von 2 frei"]
