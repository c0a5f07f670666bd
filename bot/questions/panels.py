"""The parts of the page of answers that need the bot: asking again, and showing a photo."""

import re

from django.contrib import messages
from django.contrib.humanize.templatetags.humanize import intcomma
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import URLPattern

from bot.questions.prompts import ask_everybody
from bot.telegram import client
from pools.errors import Refused
from pools.kit.operations import operation
from pools.models import Pool
from pools.questions import answering
from pools.questions.panels import AnswersPanel, on_the_page_of_answers


class QuestionsPanel(AnswersPanel):
    def routes(self) -> list[URLPattern]:
        photo = self.admin.route("<int:pk>/answers/photo/", self.photo_view, "answer_photo")
        return [*super().routes(), photo]

    def photo_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """Telegram's address of a file holds the token, so the picture passes through Dibs."""
        pool = self.admin.row_or_404(request, pk)
        if not request.user.has_perm("pools.view_claim"):
            raise PermissionDenied
        number = request.GET.get("answer", "")
        photos = answering.given(pool).exclude(photo="")
        answer = get_object_or_404(photos, pk=number if re.fullmatch("[0-9]{1,18}", number) else 0)
        try:
            # Telegram turns every photo into a JPEG.
            return HttpResponse(client.download(answer.photo), content_type="image/jpeg")
        except client.TelegramError as error:
            messages.error(request, f"The photo could not be fetched. {error}")
            return redirect(self.admin.url("answers", pool.pk))

    def answer_operations(self, pool: Pool, *, has_earlier: bool) -> list[str]:
        others = super().answer_operations(pool, has_earlier=has_earlier)
        return ["ask_now", *others] if pool.questions and not pool.called_off_at else others

    @operation(
        "Ask now",
        warning="Everybody who has a slot or has applied gets their next open question, unless "
        "the bot has asked them that one already. Use it after adding a question.",
        when=on_the_page_of_answers,
    )
    def ask_now(self, request: HttpRequest, pool: Pool) -> str:
        if not (asked := ask_everybody(pool)):
            raise Refused("Nobody whom the bot can reach is left to ask.")
        return f"A question is queued for {intcomma(asked)} {pluralize(asked, 'person,people')}."
