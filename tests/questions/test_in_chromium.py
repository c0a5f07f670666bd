"""A person answers on the sandbox's page."""

import pytest
from playwright.sync_api import expect

from bot.questions import cards
from pools.models import Claim, Holder, Pool
from tests.bot.sandbox.conftest import api, sandbox  # noqa: F401
from tests.questions.rig import DIET, QUESTIONS, WORK


@pytest.mark.long
def test_a_question_opens_a_reply_and_an_older_one_can_be_chosen(db, page, sandbox, api):  # noqa: F811
    claim = Claim(
        pk=1,
        state=Claim.State.GRANTED,
        pool=Pool(title="Meetup", questions=QUESTIONS),
        holder=Holder(),
    )
    sandbox.person(7, "Mia").say("/start")
    asked = [api("sendMessage", chat_id=7, **cards.prompt(claim, q)) for q in claim.pool.asks[:2]]
    page.goto(sandbox.url)
    bar = page.get_by_label("Replying to")

    def send(text):
        page.get_by_role("textbox", name="Message").fill(text)
        page.get_by_role("button", name="Send", exact=True).click()
        expect(page.get_by_role("article", name="From Mia").last).to_contain_text(text)
        expect(bar).to_have_count(0)

    expect(bar).to_contain_text(DIET)
    send("Vegan")
    page.get_by_role("article", name="From Dibs").first.get_by_role("button", name="Reply").click()
    expect(bar).to_contain_text(WORK)
    send("Acme")
    send("thanks")
    quoted = [update["message"].get("reply_to_message") for update in api("getUpdates")[1:]]
    assert quoted == [asked[1], asked[0], None]
