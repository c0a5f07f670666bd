from tests.config.accounts import read, told

TEXTS = "/admin/bot/supporttexts/"


def test_the_bot_answers_with_the_saved_texts(ann, dibs, telegram):
    assert "<textarea" in read(ann, TEXTS)
    for terms in ("First", "No <refunds> & no fuss"):
        assert "saved" in told(ann.post(TEXTS, {"terms": terms, "paysupport": "Write to us"}))
        assert [m["text"] for m in dibs.say(telegram.person(7), "/terms")] == [terms]
