"""Applications in the admin: a pool's page of applicants, and the buttons of one claim."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.safestring import SafeString

from pools import masking
from pools.admin.display import link_to, moment
from pools.admin.forms import LinesField
from pools.admin.panels import Panel
from pools.approvals import deciding
from pools.errors import Refused
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.operations import operation
from pools.models import Claim, Pool
from pools.models.claims import MAX_NOTE
from pools.questions.forms import answers_as_text

State = Claim.State
# Each decision is a transaction of its own, and one request makes no more than this many.
APPLICANTS_SHOWN = 50
DECISIONS: dict[str, Callable[[Claim, str, str], Claim]] = {
    "approve": deciding.approve,
    "decline": deciding.decline,
}
OUTCOMES: dict[str, str] = {
    State.GRANTED: "Approved",
    State.HELD: "Approved, and held until they pay or answer",
    State.OFFERED: "Approved, and offered a slot",
    State.WAITING: "Approved, but on the waitlist for lack of room",
    State.DECLINED: "Declined",
    State.RELEASED: "May apply again",
}


def open_applications(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(state=State.APPLIED).select_related("holder").order_by("pk")


def pools_with_applications(pools: Iterable[Pool]) -> list[tuple[Pool, int]]:
    asking = {pool.pk: pool for pool in pools if pool.needs_approval}
    applied = Claim.objects.filter(pool__in=asking, state=State.APPLIED)
    counts = applied.values_list("pool").annotate(Count("pk")).order_by("-pool_id")
    return [(asking[pk], count) for pk, count in counts]


def _answers(request: HttpRequest, claim: Claim) -> SafeString:
    """Someone may have typed a code as an answer, which a viewer must not see."""
    text = answers_as_text(claim)
    return text if may_see_codes(request) else masking.hide_in_html(text, claim.holder.key)


class NoteForm(forms.Form):
    note = LinesField(
        label="A note to send with it",
        required=False,
        max_length=MAX_NOTE,
        widget=forms.Textarea({"rows": 2}),
    )


class DecisionForm(NoteForm):
    decision = forms.ChoiceField(choices=[(name, name) for name in DECISIONS])
    claims = forms.ModelMultipleChoiceField(
        Claim.objects.none(), error_messages={"required": "Tick at least one applicant."}
    )

    def __init__(self, pool: Pool, *args: Any) -> None:
        super().__init__(*args)
        # One that a colleague has decided meanwhile is refused by itself, and not the whole form.
        claims = pool.claims.select_related("holder").order_by("pk")
        self.fields["claims"].queryset = claims  # type: ignore[attr-defined]


class ApplicantsPanel(Panel):
    notices = "admin/pools/pool/applications.html"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        count = open_applications(pool).count()
        return {"applications": count} if count or pool.needs_approval else None

    def routes(self) -> list[URLPattern]:
        return [self.admin.route("<int:pk>/applicants/", self.applicants_view, "applicants")]

    def applicants_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool, is_posted = self.admin.row_or_404(request, pk), request.method == "POST"
        may_decide = request.user.has_perm("pools.change_claim")
        if not request.user.has_perm("pools.view_claim") or (is_posted and not may_decide):
            raise PermissionDenied
        form = DecisionForm(pool, request.POST if is_posted else None)
        if form.is_valid():
            self._decide(request, pool, **form.cleaned_data)
            return redirect(request.path)
        applied = open_applications(pool)
        shown = applied.prefetch_related("answers")[:APPLICANTS_SHOWN]
        return self.admin.render(
            request,
            "admin/pools/pool/applicants.html",
            title=f"Applicants: {pool}",
            original=pool,
            form=form,
            may_decide=may_decide,
            count=applied.count(),
            ticked=request.POST.getlist("claims"),
            applicants=[
                (
                    claim,
                    link_to(claim.holder),
                    moment(claim.claimed_at, pool),
                    _answers(request, claim),
                )
                for claim in shown
            ],
        )

    def _decide(
        self, request: HttpRequest, pool: Pool, decision: str, claims: QuerySet[Claim], note: str
    ) -> None:
        outcomes, refusals = Counter[str](), Counter[str]()
        for claim in claims:
            try:
                outcomes[OUTCOMES[DECISIONS[decision](claim, actor_of(request), note).state]] += 1
            except Refused as refusal:
                refusals[str(refusal)] += 1
        if done := " ".join(f"{outcome}: {count:,}." for outcome, count in outcomes.items()):
            self.admin.log_change(request, pool, done)
            messages.success(request, done)
        for reason, count in refusals.items():
            messages.error(request, f"{count:,} left unchanged. {reason}")


class Decisions:
    """The buttons of an application's own page."""

    @operation("Approve", form=NoteForm, when=lambda claim: claim.state == State.APPLIED)
    def approve(self, request: HttpRequest, claim: Claim, form: NoteForm) -> str:
        return f"{OUTCOMES[deciding.approve(claim, actor_of(request), **form.cleaned_data).state]}."

    @operation(
        "Decline",
        warning="They are told, and cannot apply again unless you allow it.",
        form=NoteForm,
        when=lambda claim: claim.state == State.APPLIED,
        danger=True,
    )
    def decline(self, request: HttpRequest, claim: Claim, form: NoteForm) -> str:
        deciding.decline(claim, actor_of(request), **form.cleaned_data)
        return "Declined."

    @operation("Allow to apply again", when=lambda claim: claim.state == State.DECLINED, bulk=True)
    def allow_again(self, request: HttpRequest, claim: Claim) -> str:
        deciding.allow_again(claim, actor_of(request))
        return "They may apply again."
