import pytest
from django.core.management import CommandError

from pools.approvals.deciding import decline
from pools.questions.answering import set_answers
from tests.config.accounts import logged_in, read
from tests.door.conftest import doorkeeper, guest, make_event
from tests.door.test_passes import run
from tests.pools.admin.conftest import ann as ann
from tests.pools.admin.pages import operate, under
from tests.pools.rig import ACTOR, fresh


@pytest.fixture
def applicants(ann):
    pool = make_event(capacity=1, needs_approval=True, questions=[{"text": "Why?"}])
    return [guest(pool, number, f"<i>Guest {number}") for number in (1, 2, 3)]


def states(claims):
    return [fresh(claim).state for claim in claims]


def test_the_operator_reads_the_answers_and_decides_several_at_once(ann, applicants):
    first, second, third = applicants
    path = under(first.pool, "applicants/")
    set_answers(first, {"Why?": "<b>Curious"}, ACTOR)
    page = read(ann, path)
    assert ("&lt;b&gt;Curious" in page, "<i>" in page, "Waiting: 3." in page) == (True, False, True)
    assert "3 applications to decide" in read(ann, "/admin/")
    assert "Tick at least one" in ann.post(path, {"decision": "approve"}).text
    assert logged_in("vic", "Viewer").post(path, {"claims": [first.pk]}).status_code == 403

    decline(third, "admin:colleague")
    chosen = {"decision": "approve", "claims": [c.pk for c in applicants], "note": "Welcome"}
    said = ann.post(path, chosen, follow=True).text
    assert "Approved: 1. Approved, but on the waitlist for lack of room: 1." in said
    assert "1 left unchanged" in said
    assert (states(applicants), fresh(second).note) == (
        ["granted", "waiting", "declined"],
        "Welcome",
    )


def test_a_claims_page_decides_and_the_door_knows(ann, applicants):
    first, second, _ = applicants
    assert operate(ann, first, "approve") == "Approved."
    assert operate(ann, second, "decline", note="Next time") == "Declined."
    found = (
        doorkeeper("dora", first.pool).post("/admin/door/meetup/search/", {"text": "guest"}).text
    )
    assert ("Was declined" in found, "Has applied" in found) == (True, True)
    assert operate(ann, second, "allow_again") == "They may apply again."
    assert guest(first.pool, 2).state == "applied"


def test_the_command_lists_and_decides(applicants):
    first, second, third = (str(claim.pk) for claim in applicants)
    assert run("decide", "meetup").splitlines()[0] == f"{first}: tg:1, a party of 1"
    with pytest.raises(CommandError, match="has no claim 0"):
        run("decide", "meetup", "--approve", first, "0")
    assert run("decide", "meetup", "--approve", first) == f"{first}: Approved.\n"
    run("decide", "meetup", "--decline", second, third, "--note", "Full")
    run("decide", "meetup", "--allow-again", third)
    assert states(applicants) == ["granted", "declined", "released"]
