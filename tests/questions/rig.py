from pools.models.questions import from_lines
from pools.questions.models import Answer
from tests.support.driver import buttons

WORK, DIET, SIZE = "Where do you work?", "Any diet?", "Your size?"
QUESTIONS = from_lines([WORK, DIET, f"{SIZE} | S | M | L"])


def answers(slug="meetup"):
    rows = Answer.objects.filter(claim__pool__slug=slug).exclude(text="")
    return dict(rows.values_list("question", "text"))


def tap(dibs, person, message, label):
    """The press's answer, and the messages that follow it."""
    before = len(person.messages)
    answer = dibs.press(person, buttons(message)[label], message)
    return answer.get("text", ""), person.messages[before:]


def asked(dibs, person, slug="meetup"):
    """Claim, and return the first question."""
    _, question = dibs.say(person, f"/claim {slug}")
    return question


def renumbered(update):
    return update | {"update_id": update["update_id"] + 1_000_000}
