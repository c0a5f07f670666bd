import pytest

from tests.config.accounts import logged_in


@pytest.mark.parametrize(
    ("source", "drawn"),
    [
        ("<blockquote expandable>a</blockquote>", '<blockquote class="expandable" tabindex="0">a<'),
        ('<span class="tg-spoiler">a</span>', "<mark>a</mark>"),
        ('<tg-emoji emoji-id="5">👍</tg-emoji>', 'title="Custom emoji 5">👍</span>'),
        ('<tg-time unix="60" format="t">a</tg-time>', '<time datetime="1970-01-01T00:01:00+00:00"'),
        ("<pre><code class='language-\"x'>a</code></pre>", '<pre data-language="&quot;x">a</pre>'),
        ("<b>a<code>b</code>c</b>", "<b>a</b><code>b</code><b>c</b>"),
    ],
)
def test_the_preview_draws_each_tag(db, source, drawn):
    page = logged_in("ann", "Operator").post("/admin/bot/broadcast/preview/", {"text": source})
    assert drawn in page.text
