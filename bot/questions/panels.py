"""Asking the questions of those who had their slots before there were any."""

from django.contrib.humanize.templatetags.humanize import intcomma
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from bot.questions.prompts import ask_everybody
from pools.errors import Refused
from pools.kit.operations import operation
from pools.models import Pool
from pools.questions.panels import AnswersPanel, on_the_page_of_answers


class QuestionsPanel(AnswersPanel):
    def answer_operations(self, pool: Pool, *, has_earlier: bool) -> list[str]:
        others = super().answer_operations(pool, has_earlier=has_earlier)
        return ["ask_now", *others] if pool.questions and not pool.called_off_at else others

    @operation(
        "Ask now",
        warning="Everybody who has a slot gets their next open question, unless the bot has "
        "asked them that one already. Use it after adding a question.",
        when=on_the_page_of_answers,
    )
    def ask_now(self, request: HttpRequest, pool: Pool) -> str:
        if not (asked := ask_everybody(pool)):
            raise Refused("Nobody whom the bot can reach is left to ask.")
        return f"A question is queued for {intcomma(asked)} {pluralize(asked, 'person,people')}."
