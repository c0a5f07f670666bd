import httpx
import pytest
from playwright.sync_api import expect

from tests.support.conformance import check_result

GUEST = 1001
FILE = b"BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n"


def send(sandbox, **more):
    url = f"{sandbox.url}/bot{sandbox.token}/sendDocument"
    return httpx.post(url, params={"chat_id": GUEST}, trust_env=False, **more).json()


@pytest.mark.once
def test_the_chat_page_offers_a_document_for_download(page, sandbox):
    page.goto(sandbox.url)
    page.get_by_role("button", name="/start", exact=True).click()
    expect(page.get_by_role("article")).to_have_count(1)
    assert "no document" in send(sandbox)["description"]
    assert "non-empty" in send(sandbox, files={"document": ("a.ics", b"")})["description"]
    sent = send(sandbox, data={"caption": "Open this"}, files={"document": ("meetup.ics", FILE)})
    assert check_result("sendDocument", sent["result"]).document.mime_type == "text/calendar"

    expect(page.get_by_role("article").last).to_contain_text("Open this")
    with page.expect_download() as started:
        page.get_by_role("link", name="meetup.ics").click()
    assert started.value.suggested_filename == "meetup.ics"
    assert started.value.path().read_bytes() == FILE
