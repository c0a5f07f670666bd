from django.db import models

from pools.kit import bots
from pools.models import Claim


class AnswerMark(models.Model):
    """The newest update that has answered a question. Written only under the holder's lock."""

    claim = models.ForeignKey(Claim, models.CASCADE, related_name="+", db_index=False)
    # The tag of the question's text.
    question = models.CharField(max_length=16)
    # Each bot numbers its messages and updates for itself.
    bot_id = models.BigIntegerField(default=bots.bot_id)
    # The newest message that the person has written as an answer, or pressed a button of.
    message_id = models.BigIntegerField(default=0)
    update_id = models.BigIntegerField(default=0)
    # For a message that was no reply, Telegram's id of the question that it was taken to answer.
    prompt_id = models.BigIntegerField(default=0)
    # The ids of the latest presses, by which one is known again in another update.
    presses = models.JSONField(default=list)
    marked_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_answer_mark", fields=["claim", "question", "bot_id"])
        ]

    def __str__(self) -> str:
        return f"Mark {self.pk}"
