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
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.kit.operations import Button, operation
from pools.models import Claim, Pool
from pools.models.questions import quoted
from pools.questions import answering
from pools.questions.forms import MoveAnswersForm, questions_as_lines


def on_the_page_of_answers(pool: Pool) -> bool:
    """An operation's `when`: it has no button on the pool's own page."""
    return False


class AnswersAdmin(ReadOnlyAdmin[Pool]):
    class Media:
        css = {"all": ["pools/answers.css"]}

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/answers/", self.answers_view, "answers"), *super().get_urls()]

    def page_context(self, request: HttpRequest, row: Pool) -> dict[str, Any]:
        may_see = request.user.has_perm("pools.view_claim")
        has_answers = may_see and bool(row.questions or answering.given(row).exists())
        return {**super().page_context(request, row), "has_answers": has_answers}

    def asked(self, pool: Pool) -> str:
        return questions_as_lines(pool.questions)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if change and "questions" in form.changed_data:
            self._tell_of_earlier_answers(request, form.instance)

    def _tell_of_earlier_answers(self, request: HttpRequest, pool: Pool) -> None:
        if earlier := answering.earlier_wordings(pool):
            text = format_html(
                "The answers to {} stay under those words. If you only reworded a question, "
                '<a href="{}">move its answers</a>.',
                ", ".join(map(quoted, earlier)),
                self.url("answers", pool.pk),
            )
            messages.warning(request, text)

    def answers_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.row_or_404(request, pk)
        if not request.user.has_perm("pools.view_claim"):
            raise PermissionDenied
        granted = pool.claims.filter(state=Claim.State.GRANTED).select_related("holder")
        page = Paginator(granted.order_by("pk"), self.list_per_page).get_page(request.GET.get("p"))
        answers = answering.of_claims(pool, [claim.pk for claim in page])
        wordings, back = answering.wordings(pool), {"next": request.path}
        return self.render(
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
                Button(self.operations[name], self.url("operate", pk, name), back)
                for name in self.answer_operations(pool, has_earlier=len(wordings) > len(pool.asks))
                if self.may_run(request, self.operations[name])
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
    """Among those who have a slot. A choice that is no longer offered is counted too."""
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
