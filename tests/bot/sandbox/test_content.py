"""Links, entities, keyboards and menus that Telegram takes or refuses."""

import pytest

from tests.bot.sandbox.rig import INVOICE, keyboard


def marked(type, **fields):
    return {"text": "Here", "entities": [{"type": type, "offset": 0, "length": 4, **fields}]}


@pytest.fixture
def person(sandbox):
    return sandbox.person(7, started=True)


def test_links_in_buttons_and_text(api, person):
    good = [
        "HTTPS://example.com:8443/a b?c#d",
        "example.com",
        "http://user:pw@127.0.0.1",
        "http://[::1]/",
        "https://пример.рф",
        "tg://resolve?domain=a",
        "tg:settings",
        "ton://transfer/abc",
        "tonsite://foundation.ton",
    ]
    bad = {
        "http://localhost:8000/": "Wrong HTTP URL",
        "ftp://example.com": "Unsupported URL protocol",
        "https://example.com:65536": "Wrong port",
        "https://example.com:0": "Wrong port",
        "https://example.com:/": "Wrong port",
        "javascript:go()": "Wrong port",
        "/admin/": "host is empty",
        "https://exa mple.com": "Disallowed character in URL host",
        'https://a"b@example.com': "Disallowed character in URL userinfo",
        "http://[zz]/": "Wrong IPv6",
        "tg://a.b": "Wrong tg URL",
        "tg://resolve:80": "Wrong tg URL",
    }
    for url in good:
        api("sendMessage", chat_id=7, **marked("text_link", url=url), **keyboard(url=url))
    for url, reason in bad.items():
        assert reason in api.refusal("sendMessage", chat_id=7, **marked("text_link", url=url))
        assert reason in api.refusal("sendMessage", chat_id=7, text="a", **keyboard(url=url))
    assert len(person.messages) == len(good)


def test_entities(api, person):
    good = [
        marked("expandable_blockquote"),
        marked("spoiler"),
        marked("pre", language="python"),
        marked("custom_emoji", custom_emoji_id="5368324170671202286"),
        marked("date_time", unix_time=1_800_000_000),
        *(marked("date_time", unix_time=1, date_time_format=each) for each in ("r", "wDT", "")),
    ]
    bad = [
        marked("marquee"),
        marked("text_link"),
        marked("text_mention"),
        marked("date_time"),
        *(marked("custom_emoji", custom_emoji_id=each) for each in ("smile", "0", str(2**63))),
        *(marked("date_time", unix_time=each) for each in (0, -1, 2**31)),
        *(marked("date_time", unix_time=1, date_time_format=each) for each in ("rt", "x")),
    ]
    for content in good:
        assert api("sendMessage", chat_id=7, **content)["entities"] == content["entities"]
    for content in bad:
        assert api.refusal("sendMessage", chat_id=7, **content).startswith("400"), content


def test_a_button_has_a_known_style(api, person):
    message = {"chat_id": 7, "text": "a"}
    styled = keyboard(callback_data="a", style="danger")
    assert api("sendMessage", **message, **styled)["reply_markup"] == styled["reply_markup"]
    assert "pink" in api.refusal("sendMessage", **message, **keyboard(url="t.me", style="pink"))


def test_text_is_tidied_so_that_blanks_alone_are_no_edit(api, person):
    bold = {"type": "bold", "offset": 8, "length": 3}
    sent = api("sendMessage", chat_id=7, text=" \n🎟\r\na\x00b \n", entities=[bold])
    assert (sent["text"], sent["entities"]) == ("🎟\na b", [bold | {"offset": 5, "length": 1}])
    edit = {"chat_id": 7, "message_id": api("sendMessage", chat_id=7, text="a")["message_id"]}
    assert "not modified" in api.refusal("editMessageText", text="a\n", **edit)
    assert "non-empty" in api.refusal("sendMessage", chat_id=7, text="\x01")


def test_editing_only_the_keyboard(api, person):
    sent = api("sendMessage", chat_id=7, **marked("bold"), **keyboard(callback_data="a"))
    edit = {"chat_id": 7, "message_id": sent["message_id"]}
    changed = api("editMessageReplyMarkup", **edit, **keyboard(callback_data="b"))
    assert changed["reply_markup"] == keyboard(callback_data="b")["reply_markup"]
    assert "invalid" in api.refusal("editMessageReplyMarkup", **edit, **keyboard(url="localhost"))
    bare = api("editMessageReplyMarkup", **edit)
    assert person.messages == [bare]
    assert ("reply_markup" in bare, bare["entities"]) == (False, sent["entities"])
    empty = {"reply_markup": {"inline_keyboard": []}}
    assert "not modified" in api.refusal("editMessageReplyMarkup", **edit, **empty)
    edit["message_id"] = api("sendInvoice", chat_id=7, **INVOICE)["message_id"]
    assert "can't be edited" in api.refusal("editMessageReplyMarkup", **edit)


def test_menus_by_language(sandbox, api, person):
    english, portuguese = ([{"command": "start", "description": d}] for d in ("Begin", "Começar"))
    api("setMyCommands", commands=english)
    api("setMyCommands", commands=portuguese, language_code="pt")
    for code in ("pt-br", "PT", "por"):
        assert "language code" in api.refusal("setMyCommands", commands=english, language_code=code)
    assert "400" in api.refusal("setMyCommands", commands=english * 101)
    assert sandbox.commands == person.menu == english
    person.language_code = "pt-br"
    assert person.menu == api("getMyCommands", language_code="pt") == portuguese
    assert person.say("Oi")["message"]["from"]["language_code"] == "pt-br"
    api("deleteMyCommands", language_code="pt")
    assert person.menu == english
    for method, field, most in [
        ("setMyDescription", "description", 512),
        ("setMyShortDescription", "short_description", 120),
    ]:
        api(method, language_code="pt", **{field: "a" * most})
        assert "400" in api.refusal(method, **{field: "a" * (most + 1)})


def test_paid_broadcasts_need_an_eligible_bot(sandbox, api, person):
    paid = {"chat_id": 7, "text": "a", "allow_paid_broadcast": True}
    api("sendMessage", **paid)
    sandbox.paid_broadcasts = False
    assert api.refusal("sendMessage", **paid) == "400 Bad Request: FLOODSKIP_NOT_ALLOWED"
    assert sandbox.calls[-1].refusal == "Bad Request: FLOODSKIP_NOT_ALLOWED"
    api("sendMessage", chat_id=7, text="a")
    assert len(person.messages) == 2


def test_an_affiliate_takes_a_share_of_the_price(sandbox, api, person):
    invoice = api("sendInvoice", chat_id=7, **INVOICE)
    payment = person.charge(invoice, commission_per_mille=150)["message"]["successful_payment"]
    assert (payment["total_amount"], sandbox.balance) == (25, 21)
    sandbox.refund(payment["telegram_payment_charge_id"])
    paid, refunded = api("getStarTransactions")["transactions"]
    shares = (paid, paid["source"]["affiliate"], refunded, refunded["receiver"]["affiliate"])
    assert [(share["amount"], share["nanostar_amount"]) for share in shares] == [
        (21, 250_000_000),
        (3, 750_000_000),
        (21, 250_000_000),
        (-3, -750_000_000),
    ]
    assert sandbox.balance == 0
