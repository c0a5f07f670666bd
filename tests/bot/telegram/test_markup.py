from itertools import combinations

import msgspec
import pytest
from django.utils.html import escape
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.entities import Entity, covered, require_within
from bot.telegram.markup import MarkupError, parse


def test_offsets_count_utf16_units():
    text = parse('😀 <b>a<i>😀</i></b> <a href="https://x.test/?a=1&region=2">b</a>')
    assert text.text == "😀 a😀 b"
    assert text.entities == [
        {"type": "bold", "offset": 3, "length": 3},
        {"type": "italic", "offset": 4, "length": 2},
        {"type": "text_link", "url": "https://x.test/?a=1&region=2", "offset": 7, "length": 1},
    ]


@pytest.mark.parametrize("text", ["I <3 R&D", "1 < 2 > 0", "https://x.test/?a=1&copy=2", "_*[x]"])
def test_what_starts_no_tag_is_text(text):
    assert parse(text).params() == {"text": text}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<b>bold", "never closed"),
        ("<b><i>x</b></i>", "</i> must come first"),
        ("x</b>", "closes nothing"),
        ("a<br>b", "<br> is not a tag"),
        ("a <b c", "Write &lt;"),
        ('<button data="x">y</button>', "is not a tag"),
        ('<a href="javascript:x">y</a>', "full address"),
        ('<a href="http://localhost:8000/x">y</a>', "localhost:8000/x.*no dot"),
        ("<a>y</a>", "full address"),
        ("<p>x</p>", "<blockquote expandable>.*<tg-emoji.*<tg-time"),
        ('<span style="color: red">x</span>', 'only as <span class="tg-spoiler">'),
        ("<tg-emoji>x</tg-emoji>", "needs its number"),
        (f'<tg-emoji emoji-id="{2**63}">x</tg-emoji>', "needs its number"),
        ('<tg-time unix="0">x</tg-time>', "seconds since 1970"),
        ('<tg-time unix="1800000000000">x</tg-time>', "seconds since 1970"),
        ('<tg-time unix="1" format="rt">x</tg-time>', "r alone"),
        (" <b></b> ", "empty"),
        ("x" * 4097, "4,097 characters"),
        ("<b>x</b>" * 101, "100 formatted pieces"),
    ],
)
def test_what_telegram_would_refuse_is_refused(source, cause):
    with pytest.raises(MarkupError, match=cause):
        parse(source)


@pytest.mark.parametrize(
    ("source", "entity"),
    [
        ("<blockquote expandable>ab</blockquote>", {"type": "expandable_blockquote"}),
        ('<blockquote title="expandable">ab</blockquote>', {"type": "blockquote"}),
        ('<span class="tg-spoiler">ab</span>', {"type": "spoiler"}),
        ("<SPAN CLASS=tg-spoiler>ab</SPAN>", {"type": "spoiler"}),
        (
            "<tg-emoji emoji-id='53'>👍</tg-emoji>",
            {"type": "custom_emoji", "custom_emoji_id": "53"},
        ),
        ('<tg-time unix="17">ab</tg-time>', {"type": "date_time", "unix_time": 17}),
        (
            '<tg-time unix="17" format="wDT">ab</tg-time>',
            {"type": "date_time", "unix_time": 17, "date_time_format": "wDT"},
        ),
        ('<pre><code class="language-c++">ab</code></pre>', {"type": "pre", "language": "c++"}),
        ('<code class="language-c"><pre>ab</pre></code>', {"type": "pre", "language": "c"}),
        ("<pre><code>ab</code></pre>", {"type": "pre"}),
        ('<code class="language-c">ab</code>', {"type": "code"}),
    ],
)
def test_each_tag_makes_its_entity(source, entity):
    assert parse(source).entities == [entity | {"offset": 0, "length": 2}]


def test_a_link_without_an_address_leads_to_its_text():
    assert parse("<a>https://x.test</a>").entities[0]["url"] == "https://x.test"


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("<code>a<b>b</b></code>", [("code", "ab")]),
        ("<b>a<code>b</code>c</b>", [("bold", "a"), ("code", "b"), ("bold", "c")]),
        ("<tg-spoiler><code>a</code></tg-spoiler>", [("code", "a")]),
        ("<b>a<strong>b</strong></b>", [("bold", "ab")]),
        ("<blockquote>a<blockquote expandable>b</blockquote></blockquote>", [("blockquote", "ab")]),
        ("<blockquote>a<pre>b</pre></blockquote>", [("blockquote", "ab"), ("pre", "b")]),
        ('<a href="tg://x"><code>a</code><i>b</i></a>', [("text_link", "ab"), ("italic", "b")]),
        (
            "<i>a<blockquote>b<code>c</code></blockquote></i>",
            [("italic", "a"), ("blockquote", "bc"), ("italic", "b"), ("code", "c")],
        ),
    ],
)
def test_what_telegram_cannot_nest_is_dropped(source, kept):
    text = parse(source)
    assert [(each["type"], covered(text.text, each)) for each in text.entities] == kept


TAGS = (
    *("b", "i", "code", "pre", "blockquote", "blockquote expandable", 'a href="https://x.test"'),
    *('code class="language-c"', 'tg-emoji emoji-id="5"', 'tg-time unix="5" format="r"'),
)
NESTED = st.recursive(
    st.sampled_from(["a", "😀", ""]),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag.split()[0]}>",
        st.sampled_from(TAGS),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150, database=None)
@given(NESTED)
def test_any_nesting_gives_entities_that_telegram_keeps(source):
    text = parse(f"[{source}]")
    require_within(text.text, msgspec.convert(text.entities, list[Entity]))
    for outer, inner in combinations(text.entities, 2):
        end = outer["offset"] + outer["length"]
        if inner["offset"] < end:
            assert inner["offset"] + inner["length"] <= end
            kinds = {outer["type"], inner["type"]}
            assert len(kinds) == 2 and outer["type"] not in ("code", "pre")
            in_quote = "quote" in outer["type"] and "quote" not in inner["type"]
            assert in_quote or (kinds & {"bold", "italic"} and not kinds & {"code", "pre"})


def test_the_limit_counts_characters_after_markup():
    assert len(parse(f"<b>{'😀' * 4096}</b>").text) == 4096


@settings(derandomize=True, max_examples=200, database=None)
@given(st.text(st.sampled_from("<>&;#\"'/ b3xamplt😀{}%"), min_size=1))
def test_escaped_text_comes_back_unchanged(value):
    text = parse(f"[{escape(value)}]")
    assert text.text == f"[{value}]"
