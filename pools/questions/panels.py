"""The page of a pool's answers."""

from collections import Counter, defaultdict
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import URLPattern
from django.utils.html import format_html

from pools.admin.display import name_of, page_of
from pools.admin.panels import Panel
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.operations import Button, operation
from pools.models import Claim, Pool
from pools.models.questions import quoted
from pools.questions import answering
from pools.questions.forms import MoveAnswersForm, shown_answers


def on_the_page_of_answers(pool: Pool) -> bool:
    """The `when` of an operation whose button is not on the pool's own page."""
    return False


class AnswersPanel(Panel):
    buttons = "admin/pools/pool/answers_button.html"

    def routes(self) -> list[URLPattern]:
        return [self.admin.route("<int:pk>/answers/", self.answers_view, "answers")]

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        may_see = request.user.has_perm("pools.view_claim")
        return {} if may_see and (pool.questions or answering.given(pool).exists()) else None

    def after_save(self, request: HttpRequest, pool: Pool, changed: list[str]) -> None:
        if "questions" in changed and (earlier := answering.earlier_wordings(pool)):
            text = format_html(
                "The answers to {} stay under those words. If you only reworded a question, "
                '<a href="{}">move its answers</a>.',
                ", ".join(map(quoted, earlier)),
                self.admin.url("answers", pool.pk),
            )
            messages.warning(request, text)

    def answers_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.admin.row_or_404(request, pk)
        if not request.user.has_perm("pools.view_claim"):
            raise PermissionDenied
        granted = pool.claims.filter(state=Claim.State.GRANTED).select_related("holder")
        page = Paginator(granted.order_by("pk"), self.admin.list_per_page).get_page(
            request.GET.get("p")
        )
        found = answering.rows_of([claim.pk for claim in page], with_codes=may_see_codes(request))
        answers = {claim.pk: shown_answers(pool, found.get(claim.pk, [])) for claim in page}
        wordings, back = answering.wordings(pool), {"next": request.path}
        return self.admin.render(
            request,
            "admin/pools/pool/answers.html",
            title=f"Answers: {pool}",
            original=pool,
            tallies=_tallies(pool, wordings),
            wordings=wordings,
            page=page,
            rows=[
                (name_of(c.holder), page_of(c), [answers[c.pk].get(w, "") for w in wordings])
                for c in page
            ],
            buttons=[
                Button(self.admin.operations[name], self.admin.url("operate", pk, name), back)
                for name in self.answer_operations(pool, has_earlier=len(wordings) > len(pool.asks))
                if self.admin.may_run(request, self.admin.operations[name])
            ],
        )

    def answer_operations(self, pool: Pool, *, has_earlier: bool) -> list[str]:
        return ["move_answers"] if has_earlier and pool.questions else []

    @operation(
        "Move answers",
        warning="For a question that was only reworded. This cannot be undone. Whoever has "
        "answered both wordings keeps both answers.",
        form=MoveAnswersForm,
        when=on_the_page_of_answers,
    )
    def move_answers(self, request: HttpRequest, pool: Pool, form: MoveAnswersForm) -> str:
        moved = answering.move_answers(pool, actor=actor_of(request), **form.cleaned_data)
        return f"Moved {moved:,} answer{pluralize(moved)} to {quoted(form.cleaned_data['now'])}."


def _tallies(pool: Pool, wordings: list[str]) -> list[dict[str, Any]]:
    """Count the answers of those who have a slot, also for choices that are no longer offered."""
    rows = answering.given(pool).filter(claim__state=Claim.State.GRANTED)
    answered = dict(rows.values_list("question").annotate(Count("pk")))
    offered = {question.text: question.choices for question in pool.asks if question.choices}
    chosen: dict[str, Counter[str]] = defaultdict(Counter)
    for wording, text, count in (
        rows.filter(question__in=offered).values_list("question", "text").annotate(Count("pk"))
    ):
        chosen[wording][text] = count
    return [
        {
            "wording": wording,
            "is_asked": number < len(pool.asks),
            "answered": answered.get(wording, 0),
            "choices": [(text, chosen[wording].pop(text, 0)) for text in offered.get(wording, ())],
            "other": chosen[wording].total(),
        }
        for number, wording in enumerate(wordings)
    ]
