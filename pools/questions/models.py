from django.db import models
from django.utils import timezone

from pools.models.claims import Claim
from pools.models.questions import MAX_QUESTION


class Answer(models.Model):
    """What a claim's holder said to one question. Change it through `pools.questions.answering`."""

    claim = models.ForeignKey(Claim, models.CASCADE, related_name="answers", db_index=False)
    # In the words in which it was asked. The pool may no longer ask it.
    question = models.CharField(max_length=MAX_QUESTION)
    # Empty if they skipped the question.
    text = models.TextField(blank=True)
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_answer_a_question", fields=["claim", "question"])
        ]

    def __str__(self) -> str:
        # Never the text: this reaches logs and the admin's history, which erasure leaves alone.
        return f"Answer {self.pk}"
