"""The editor of posts and broadcasts, against the parser that sends what it writes."""

import random

import pytest
from playwright.sync_api import expect

from bot.broadcasts import running
from bot.telegram.markup import parse
from pools.lifecycle import create_pool
from pools.posts.designs import change_design, design_of
from tests.browser.test_new_pool import look
from tests.browser.test_new_pool import visit as visit
from tests.pools.admin.pages import under

pytestmark = pytest.mark.once

EMOJI, TIME = '<tg-emoji emoji-id="5">👍</tg-emoji>', '<tg-time unix="99" format="r">then</tg-time>'
LINK = 'a href="https://example.com/?a=1&region=&quot;2"'
WORDS = [
    "{name}",
    "<3 R&D",
    "&lt;b&gt; &amp;lt;",
    "  a\u00a0 ",
    "😀",
    "سلام",
    "\n",
    "\n\n",
    EMOJI,
    TIME,
]
MID_LINE = "Ann: <blockquote>Hi</blockquote>"
THERE_AND_BACK = """async (messages) => {
  const { documentOf, htmlOf } = await import("/static/dibs/editor/telegram.js");
  return messages.map(documentOf).map((doc) => (doc.check(), htmlOf(doc)));
}"""
PASTE = """(editor, flavours) => {
  const clipboardData = new DataTransfer();
  for (const [type, data] of Object.entries(flavours)) clipboardData.setData(type, data);
  editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}"""


def some_words(choose, depth=3):
    if not depth or choose.random() < 0.3:
        return choose.choice(WORDS)
    tag = choose.choice(["b", "em", "u", "del", "code", 'span class="tg-spoiler"', LINK])
    inside = "".join(some_words(choose, depth - 1) for _ in range(choose.randint(1, 3)))
    return f"<{tag}>{inside}</{tag.split()[0]}>."


def some_text(choose):
    blocks = [
        "{}",
        "<blockquote>{}</blockquote>",
        "<blockquote expandable>{}\n<pre>a\n b</pre></blockquote>",
        '<pre><code class="language-py">{}</code></pre>',
        f"{EMOJI}{EMOJI} <code>A</code>\n<code>B</code>",
    ]
    lines = [choose.choice(blocks).format(f"({some_words(choose)})") for _ in range(3)]
    return choose.choice(["\n", "\n\n"]).join(lines)


def meaning(source):
    """Telegram shows a style the same in one piece or in several. Anything else must stay whole."""
    text, found = parse(source), set()
    for entity in text.entities:
        if entity["type"] in ("bold", "italic", "underline", "strikethrough", "spoiler"):
            found |= {(entity["type"], entity["offset"] + n) for n in range(entity["length"])}
        else:
            found.add(frozenset(entity.items()))
    return text.text, found


@pytest.fixture
def pool(transactional_db):
    return create_pool("keys", "test", capacity=3)


def test_a_text_means_the_same_after_it_has_been_through_the_editor(pool, visit):
    choose = random.Random(29)
    sources = [some_text(choose) for _ in range(200)]
    read = [{"text": text.text, "entities": text.entities} for text in map(parse, sources)]
    written = visit(under(pool, "post/")).evaluate(THERE_AND_BACK, read)
    for source, html in zip(sources, written, strict=True):
        assert meaning(html) == meaning(source), source


@pytest.mark.long
def test_the_buttons_the_keys_and_pasting(pool, visit):
    saved = f"<strong>Hi {{name}}</strong>\n\n{EMOJI} R&D"
    change_design(pool, "test", text=saved)
    page = visit(under(pool, "post/"))
    editor, box = page.locator(".ProseMirror"), page.locator("#id_text")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    expect(editor.locator("b")).to_have_text("Hi {name}")
    expect(box).to_have_value(saved)
    editor.fill("a <b> & c")
    page.keyboard.press("Control+a")
    press("Code")
    press("Code")
    for name in ("Quote", "Quote", "Spoiler"):
        press(name)
    page.once("dialog", lambda dialog: dialog.accept("example.com"))
    press("Link")
    link = '<a href="https://example.com"><tg-spoiler>a &lt;b&gt; &amp; c</tg-spoiler></a>'
    expect(box).to_have_value(link)

    page.keyboard.press("Backspace")
    expect(box).to_have_value("")
    editor.evaluate(PASTE, {"text/plain": "one\r\n\r\n  two"})
    expect(box).to_have_value("one\n\n  two")
    page.keyboard.press("Enter")
    web = '<h1>Big</h1><p style="color: red"><a href="/x">no</a> <img src="data:,"><em>it</em></p>'
    editor.evaluate(PASTE, {"text/html": web})
    press("Quote")
    written = "one\n\n  two\nBig\n<blockquote>no <i>it</i></blockquote>"
    expect(box).to_have_value(written)
    expect(page.locator(".bubble blockquote")).to_have_text("no it")
    look(page, "post")

    press("HTML")
    for text, words in (("<b>Hi", "is never closed"), (MID_LINE, "Edit it as HTML")):
        box.fill(text)
        press("HTML")
        expect(page.locator(".editor .note")).to_contain_text(words)
        expect(box).to_have_value(text)
    box.fill(written)
    press("HTML")
    expect(editor.locator("blockquote")).to_be_visible()
    press("Save")
    assert design_of(pool).text == written


@pytest.mark.long
def test_a_broadcast_previews_the_version_that_is_being_written(visit):
    page = visit(under(running.save_draft("news", "<i>Hello</i>", "test"), "change/"))
    expect(page.locator(".bubble i")).to_have_text("Hello")
    page.get_by_label("Send at").fill("2027-03-20T09:00")
    expect(page.get_by_text("20 Mar 2027, 17:00 in your zone, Europe/Berlin")).to_be_visible()
    look(page, "broadcast")
    page.locator("summary", has_text="Other languages").click()
    page.get_by_role("textbox", name="Version in German").fill("Hallo")
    expect(page.locator(".bubble")).to_have_text("Hallo")
