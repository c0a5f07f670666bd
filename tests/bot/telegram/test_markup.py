import pytest
from django.utils.html import escape
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.telegram.markup import MarkupError, parse

pytestmark = pytest.mark.once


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
        (" <b></b> ", "empty"),
        ("x" * 4097, "4,097 characters"),
        ("<b>x</b>" * 101, "100 formatted pieces"),
    ],
)
def test_what_telegram_would_refuse_is_refused(source, cause):
    with pytest.raises(MarkupError, match=cause):
        parse(source)


def test_the_limit_counts_characters_after_markup():
    assert len(parse(f"<b>{'😀' * 4096}</b>").text) == 4096


@settings(derandomize=True, max_examples=200, database=None)
@given(st.text(st.sampled_from("<>&;#\"'/ b3xamplt😀{}%"), min_size=1))
def test_escaped_text_comes_back_unchanged(value):
    text = parse(f'[{escape(value)}]<button copy="{escape(value)}">c</button>', buttons=True)
    assert text.text == f"[{value}]"
    assert text.buttons == [{"text": "c", "copy_text": {"text": value}}]
