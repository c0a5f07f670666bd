from bot.posts.captions import MAX_CAPTION, longest_caption
from pools.posts.designs import change_design
from pools.posts.models import PostDesign
from tests.support.driver import buttons
from tests.support.pictures import stored


def test_the_longest_text_that_can_be_saved_lasts_through_the_draw(gift):
    gift.open()
    words = "x" * (MAX_CAPTION - longest_caption(gift.pool, PostDesign(text="x")) + 1)
    change_design(gift.pool, "test", photo_id=stored(), text=words, button="I'm in")
    gift.enter(2).wait(6)
    assert list(buttons(gift.post)) == ["I'm in"]

    gift.seal()
    gift.wait(6)
    assert words in gift.post["caption"] and gift.pool.draw.digest in gift.post["caption"]
    gift.wait(70)
    gift.wait(6)
    assert words in gift.post["caption"] and "Winning tickets" in gift.post["caption"]
    assert "I'm in" not in buttons(gift.post)
