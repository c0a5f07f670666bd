"""An operator gives a file of game keys to the members of a channel, at a set time."""

import re
from datetime import UTC, datetime

import pytest

from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.driver import buttons
from tests.support.waiting import wait_until

CHANNEL = -1001234567890
KEYS = [f"0{number:03}-AB_CD" for number in range(30)]
MEMBERS = 300


@pytest.mark.postgresql
def test_keys_go_from_a_file_to_the_members_of_a_channel(deployment, telegram, tmp_path):
    telegram.add_chat(CHANNEL, username="games")
    members = [telegram.person(number) for number in range(1, MEMBERS + 1)]
    for member in members:
        member.join(CHANNEL, deliver=False)
    file = tmp_path / "keys.csv"
    rows = ["Keys for the launch;", "Platform;Key", *(f"PC; {key}" for key in [*KEYS, KEYS[0]])]
    file.write_text("\r\n".join(rows), encoding="utf-8-sig")

    dibs = Live(deployment, telegram)
    dibs.start()
    options = ["--require-chat=@games", "--opens=2099-03-26T18:00", "--time-zone=Europe/Berlin"]
    wording = "--win-message={name}, redeem {code} in the shop."
    report = dibs.command("createpool", "keys", "--codes", file, *options, wording)
    assert "30 added, 1 duplicate, 0 rejected" in report
    dibs.command("announce", "keys", "--chat=@games", "--at-opening")

    early = telegram.person(MEMBERS + 1)
    early.say("/claim keys")
    dibs.settle()
    assert "18:00" in early.messages[0]["text"]
    assert telegram.messages(CHANNEL) == []

    deployment.sql("UPDATE pools_pool SET opens_at = %s", [datetime.now(UTC)])
    (post,) = wait_until(lambda: telegram.messages(CHANNEL))
    assert "30 of 30 left" in post["text"]
    claim = buttons(post)["Claim"]
    (outsider,) = dibs.answers([early.press(claim, post)])
    assert "Join @games first" in outsider["text"]

    telegram.delivery_faults(duplicate=0.2, overlap=0.2, reorder=0.2)
    answers = {}

    def press(people):
        given = dibs.answers([member.press(claim, post) for member in people])
        answers.update(zip((member.id for member in people), given, strict=True))

    press(members)
    # On a busy machine the sandbox is slow to check some, who look again once that is settled.
    wait_until(lambda: not dibs.count("bot_keptclaim"), PATIENCE_SECONDS)
    kept = deployment.sql("SELECT user_id FROM bot_seenupdate WHERE outcome = 'keys: kept'")
    press([member for member in members if (member.id,) in kept])
    winners = [member for member in members if "url" in answers[member.id]]
    assert len(winners) == len(KEYS)
    sold_out = sum("Sold out" in answer.get("text", "") for answer in answers.values())
    assert sold_out == MEMBERS - len(KEYS)
    assert all(call.in_webhook_response for call in telegram.calls_to("answerCallbackQuery"))
    assert all(each == [each[0]] * len(each) for each in telegram.answer_history.values())
    assert "AB_CD" not in str(answers)
    assert dibs.count(f"bot_message WHERE chat_id BETWEEN 1 AND {MEMBERS}") == 0

    absent, *collecting = winners
    for winner in collecting:
        assert answers[winner.id]["url"].endswith(f"t.me/{telegram.username}?start=keys")
        winner.say("/start keys")
    dibs.settle()
    shown = {}
    for winner in collecting:
        (card,) = winner.messages
        shown[f"tg:{winner.id}"] = re.fullmatch(r"Person \d+, redeem (.+) in .*", card["text"])[1]
    claims = dibs.claims("keys")
    assert sorted(claim["code"] for claim in claims) == KEYS
    assert {claim["holder"]: claim["code"] for claim in claims if claim["collected_at"]} == shown
    assert absent.messages == []

    wait_until(lambda: "Sold out" in telegram.messages(CHANNEL)[0]["text"])
    assert len(telegram.messages(CHANNEL)) == 1
    assert "clean" in dibs.command("audit")
