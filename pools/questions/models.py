from django.db import models
from django.utils import timezone

from pools.models.claims import Claim
from pools.models.questions import MAX_QUESTION

# The text of an answer that is a photo. It is all that the API and the exports say of it.
PHOTO = "(photo)"


class Answer(models.Model):
    """What a claim's holder said to one question. Change it through `pools.questions.answering`."""

    claim = models.ForeignKey(Claim, models.CASCADE, related_name="answers", db_index=False)
    # The original text of the question, whatever language it was shown in. The pool may no longer
    # ask it.
    question = models.CharField(max_length=MAX_QUESTION)
    # Empty if they skipped the question.
    text = models.TextField(blank=True)
    # Telegram's id of the photo. The picture itself stays with Telegram, and only the bot that
    # received it can fetch it.
    photo = models.TextField(blank=True, default="", db_default="")
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_answer_a_question", fields=["claim", "question"])
        ]

    def __str__(self) -> str:
        # This reaches logs and the admin's history, which erasure leaves alone, so it has no text.
        return f"Answer {self.pk}"
