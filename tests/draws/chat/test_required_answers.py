"""A prize that is held until its winner has answered a required question."""

import pytest
from django.core.exceptions import ValidationError

from pools.draws.proofs import proof_of
from pools.lifecycle import change_pool
from tests.pools.api.caller import Caller
from tests.support.driver import buttons

QUESTIONS = [{"text": "Address?", "required": True}]


@pytest.mark.long
def test_codes_stay_in_order_and_one_who_never_answers_is_passed_over(gift, dibs):
    gift.open(codes=["1st", "2nd"], questions=QUESTIONS)
    assert "Winners have 30" in gift.post["text"]
    silent, second, reserve = gift.enter(3).draw()
    card = next(each for each in second.messages if "You won!" in each["text"])
    assert "answer the organiser's questions" in card["text"] and "slot" not in card["text"]
    assert {"Decline", "Answer now"} <= set(buttons(card))
    dibs.say(second, "1 Main Street")
    assert gift.claim(second).code.value == "2nd"
    gift.wait(30 * 86400 + 60)
    gift.wait(1)
    dibs.say(reserve, "2 Main Street")
    proof = proof_of(gift.pool)
    assert (gift.claim(reserve).code.value, proof["interventions"]) == ("1st", [])
    assert proof["passed_over"] == [{"ticket": gift.claim(silent).ticket, "reason": "uncollected"}]


def test_the_organiser_cannot_change_them_after_the_seal_or_answer_unseen(gift):
    (winner,) = gift.open(questions=QUESTIONS).enter(1).draw()
    for questions in ([], [*QUESTIONS, {"text": "The password?", "required": True}]):
        with pytest.raises(ValidationError, match="sealed"):
            change_pool(gift.pool, "test", questions=questions)
    change_pool(gift.pool, "test", questions=[*QUESTIONS, {"text": "Any wishes?"}])
    route = f"claims/{gift.claim(winner).pk}/answers/"
    response = Caller("shop").send("PATCH", route, {"answers": {"Address?": "Here"}})
    assert response.status_code == 200, response.text
    assert gift.claim(winner).state == "granted"
    assert [each["act"] for each in proof_of(gift.pool)["interventions"]] == ["collected_for"]
