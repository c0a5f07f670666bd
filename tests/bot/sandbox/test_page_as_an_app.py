"""The chat page shows what Telegram's apps show, and does what they do."""

import time

import pytest
from playwright.sync_api import expect

from tests.bot.sandbox.rig import INVOICE, keyboard
from tests.support.waiting import wait_until

GUEST, CHANNEL = 1001, "@dibs_sandbox"
LINK = "https://t.me/DibsSandboxBot?start=keys"
# 2027-03-26 17:00 UTC.
OPENING = 1_806_080_400
# WCAG's ratio for each visible text against the nearest background behind it, the lowest first.
CONTRASTS = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((value) => value / 255)
    .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const ratio = (node, part) => {
    const [one, other] = [getComputedStyle(node, part).color, behind(node)].map(luminance);
    return (Math.max(one, other) + 0.05) / (Math.min(one, other) + 0.05);
  };
  const written = [...document.body.querySelectorAll("*")].filter((node) =>
    node.checkVisibility({opacityProperty: true}) &&
    [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim()));
  return [
    ...written.map((node) => [ratio(node), node.textContent]),
    ...[...document.querySelectorAll("input")].map((node) =>
      [ratio(node, "::placeholder"), node.placeholder]),
  ].sort((a, b) => a[0] - b[0]);
}"""


@pytest.fixture
def chat(page, sandbox):
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    page.goto(sandbox.url)
    click(page, "/start")
    expect(page.get_by_role("article")).to_have_count(1)
    return page


def click(scope, name, role="button"):
    scope.get_by_role(role, name=name, exact=True).first.click()


def every_entity():
    parts = [
        ("bold", "Bold", {}),
        ("spoiler", "Secret", {}),
        ("code", "/mine", {}),
        ("custom_emoji", "⭐", {"custom_emoji_id": "1"}),
        ("text_link", "Terms", {"url": "https://example.com/"}),
        ("date_time", "17:00 UTC", {"unix_time": OPENING, "date_time_format": "wDt"}),
        ("date_time", "soon", {"unix_time": int(time.time()) + 7300, "date_time_format": "r"}),
        ("date_time", "as written", {"unix_time": OPENING}),
        ("pre", "x = 1", {"language": "python"}),
        ("expandable_blockquote", "One\nTwo\nThree\nFour\nFive", {}),
    ]
    text, entities = "", []
    for type, words, fields in parts:
        entities.append({"type": type, "offset": len(text), "length": len(words), **fields})
        text += words + " "
    entities.append({"type": "italic", "offset": text.index("Two"), "length": 3})
    return {"text": text + "Send /claim keys", "entities": entities}


def test_entities_times_and_directions(chat, sandbox, api):
    sent = api("sendMessage", chat_id=GUEST, **every_entity(), **keyboard(callback_data="a"))
    card = chat.get_by_role("article", name="From Dibs").first
    times = card.locator(".text time")
    expect(times).to_contain_text(["March 27, 2027 at 2:00", "in 2 hours", "as written"])
    chat.get_by_label("Their app's language").fill("de")
    click(chat, "Set")
    expect(times).to_contain_text(["Samstag, 27. März 2027 um 2:00", "in 2 Stunden", "as written"])
    assert sandbox.person(GUEST).language_code == "de"

    expect(card.get_by_text("Secret")).to_have_css("opacity", "0")
    click(card, "Secret")
    expect(card.get_by_text("Secret")).to_have_css("opacity", "1")
    quote = card.locator("blockquote")
    expect(quote.locator("i")).to_have_text("Two")
    folded = quote.bounding_box()["height"]
    quote.click()
    assert quote.bounding_box()["height"] > folded
    expect(card.locator("pre")).to_have_attribute("data-language", "python")
    expect(card.get_by_role("link")).to_have_text(["Terms", "/claim"])
    click(card, "Terms", "link")
    expect(chat.get_by_role("status")).to_have_text("In Telegram this opens https://example.com/")
    click(card, "/claim", "link")
    expect(chat.get_by_role("article", name="From Guest").last.locator(".text")).to_have_text(
        "/claim"
    )

    api("editMessageReplyMarkup", chat_id=GUEST, message_id=sent["message_id"])
    expect(card.get_by_role("button", name="Go")).to_have_count(0)

    bold = [{"type": "bold", "offset": 0, "length": 4}, {"type": "bold", "offset": 6, "length": 2}]
    api("sendMessage", chat_id=GUEST, text="שלום!\nHi, and a much longer line", entities=bold)
    text = chat.get_by_role("article").last.locator(".text")
    expect(text).to_contain_text("שלום")
    box, hebrew, latin = (each.bounding_box() for each in (text, *text.locator("b").all()))
    assert hebrew["x"] + hebrew["width"] == pytest.approx(box["x"] + box["width"], abs=1)
    assert latin["x"] == pytest.approx(box["x"], abs=1)


@pytest.mark.long
def test_answers_forwards_and_the_group(chat, sandbox, api):
    def answer(**params):
        before = sandbox.pending_updates
        click(chat, "Go")
        wait_until(lambda: sandbox.pending_updates > before)
        press = api("getUpdates")[-1]["callback_query"]
        api("answerCallbackQuery", callback_query_id=press["id"], **params)

    api("sendMessage", chat_id=CHANNEL, text=f"Keys: {LINK}", **keyboard(callback_data="a"))
    click(chat, "Sandbox channel")
    answer(text="Yours", url=LINK)
    expect(chat.get_by_role("status")).to_have_text("Yours")
    answer(url=LINK)
    mine = chat.get_by_role("article", name="From Guest").locator(".text")
    expect(mine).to_have_text(["/start", "/start keys"])

    click(chat, "Sandbox channel")
    expect(chat.get_by_role("button", name="Go")).to_be_visible()
    click(chat, "Forward")
    expect(chat.get_by_role("article")).to_contain_text("Forwarded from Sandbox channel")
    expect(chat.get_by_role("button", name="Go")).to_have_count(0)
    click(chat, "Demote bot")
    expect(chat.get_by_text("Privacy mode")).to_be_visible()
    click(chat, "/pools")
    expect(chat.get_by_role("listitem").first).to_contain_text("Guest: /pools")
    expect(chat.get_by_role("listitem").first).to_contain_text("not delivered")
    click(chat, LINK, "link")
    expect(mine).to_have_text(["/start", "/start keys", "/start keys"])

    click(chat, "Sandbox channel")
    click(chat, "Delete")
    expect(chat.get_by_role("article")).to_have_count(0)
    assert sandbox.messages(CHANNEL) == []


@pytest.mark.long
def test_every_text_has_readable_contrast(chat, sandbox, api):
    styled = [
        {"text": style, "callback_data": "a", "style": style}
        for style in ("primary", "success", "danger")
    ]
    markup = {"inline_keyboard": [styled]}
    sent = api("sendMessage", chat_id=GUEST, **every_entity(), reply_markup=markup)
    guest = sandbox.person(GUEST)
    guest.forward(sent)
    guest.say("/mine", reply_to=sent)
    paid = guest.charge(api("sendInvoice", chat_id=GUEST, **INVOICE))
    api("getUpdates", offset=paid["update_id"])
    expect(chat.get_by_text("You paid 25 Stars")).to_be_visible()
    for scheme in ("dark", "light"):
        chat.emulate_media(color_scheme=scheme)
        ratios = chat.evaluate(CONTRASTS)
        assert len(ratios) > 50
        assert [each for each in ratios if each[0] < 4.5] == [], scheme
