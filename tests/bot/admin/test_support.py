from bot.models import SupportTexts
from tests.config.accounts import read, told
from tests.pools.admin.pages import Fields, fields, submit

TEXTS = "/admin/bot/supporttexts/"


def test_the_bot_answers_with_the_saved_texts(ann, dibs, telegram):
    assert "<textarea" in read(ann, TEXTS)
    for terms in ("First", "No <refunds> & no fuss"):
        assert "saved" in told(ann.post(TEXTS, {"terms": terms, "paysupport": "Write to us"}))
        assert [m["text"] for m in dibs.say(telegram.person(7), "/terms")] == [terms]


def test_privacy_is_the_operators_text_in_the_readers_language(ann, dibs, telegram):
    people = [telegram.person(n, language_code=tag) for n, tag in enumerate(("de", "es", "en"), 7)]

    def answers():
        return [dibs.say(person, "/privacy")[0]["text"] for person in people]

    assert [text.split()[:2] for text in answers()] == [
        ["Ich", "speichere"],
        ["Guardo", "tu"],
        ["I", "store"],
    ]
    submit(ann, TEXTS, privacy="We keep <little> & tell nobody", privacy_de="Wir speichern wenig")
    assert answers() == ["Wir speichern wenig", *["We keep <little> & tell nobody"] * 2]


def test_a_stale_form_undoes_no_text_and_shows_a_conflict(ann):
    stale = fields(ann, TEXTS)
    submit(ann, TEXTS, terms="Theirs")
    ann.post(TEXTS, stale | {"paysupport": "Write to us"})
    refused = ann.post(TEXTS, stale | {"terms": "Mine"})
    assert "Someone else changed this to “Theirs”" in refused.text
    assert SupportTexts.current().terms == "Theirs"
    ann.post(TEXTS, Fields(refused.text).values)
    assert SupportTexts.objects.values_list("terms", "paysupport").get() == ("Mine", "Write to us")
