import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.contrib.humanize.templatetags.humanize import ordinal
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools import masking, operating, revealing
from pools.actions import releasing
from pools.admin.actions import carry_out
from pools.admin.display import link_to, moment, name_of
from pools.admin.search import FoundByPerson
from pools.approvals.panels import Decisions
from pools.claiming import places_in_line
from pools.door.checkins import check_ins_of
from pools.door.panels import DoorFilter
from pools.door.passes import pass_of
from pools.draws.filters import SignsFilter
from pools.draws.progress import ticket_notes
from pools.errors import Refusal, Refused
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.operations import Outcome, operation
from pools.lineups import changing as lineups
from pools.lineups.figures import about_dependent_slots
from pools.models import Claim, LongAction, Pool
from pools.questions import answering
from pools.questions.forms import AnswersForm, answers_as_text
from pools.receipts.confirming import claim_with
from pools.receipts.panels import Payments, about_money_owed

State = Claim.State
CODE_FATE = "A code that anybody may have seen as theirs is retired."
ENDED = "The claim has already ended."
NOT_PAID = "Only a granted slot that was paid for can be refunded."
SEALED_IN = "A sealed entry stays in its draw."
IN_A_DROP = (
    "The person loses the slot or the place in line, is told, and gets back any Stars they paid."
)
OF_AN_ENTRY = "An entry leaves the draw with no message, and the proof counts it."
OF_A_PRIZE = (
    "A winner loses the prize, which goes to the next reserve. The public page says that you took "
    "it back."
)
HIDDEN = "Code hidden"


def is_paid(claim: Claim) -> bool:
    return claim.state == State.GRANTED and claim.price_stars > 0


def shown_code(claim: Claim) -> str:
    """Showing a code would keep it from ever returning to stock, so that takes a button."""
    if not claim.code:
        return ""
    return format_html("<code>{}</code>", claim.code.value) if claim.code_is_seen else HIDDEN


def what_is_at_stake(request: HttpRequest, claims: QuerySet[Claim]) -> str:
    unseen = Q(collected_at=None, code__seen_at=None)
    counts = claims.filter(state=State.GRANTED, code__isnull=False).aggregate(
        collected=Count("pk", filter=Q(collected_at__isnull=False)),
        shown=Count("pk", filter=Q(collected_at=None, code__seen_at__isnull=False)),
        unseen=Count("pk", filter=unseen),
    )
    retired = counts["collected"] + counts["shown"]
    # A named prize keeps its slot, and its next winner needs a spare code.
    falls = "" if claims.filter(code__prize__gt=0).exists() else " The capacity falls by as many."
    sentences = {
        f"Codes that will be retired: {retired:,}.{falls}": retired,
        f"Of those, {counts['shown']:,} never reached the winner, but were exported or shown "
        "to someone else. Those winners may claim again. Restock the codes if you know that "
        "nobody has used them.": counts["shown"],
        f"Codes that will return to stock: {counts['unseen']:,}.": counts["unseen"],
        (dependent := about_dependent_slots(claims)): dependent,
        (owed := about_money_owed(claims)): owed,
    }
    return " ".join(sentence for sentence, count in sentences.items() if count)


def what_a_release_does(request: HttpRequest, claims: QuerySet[Claim]) -> str:
    kinds = {
        IN_A_DROP: Q(ticket=None),
        OF_AN_ENTRY: Q(state=State.ENTERED),
        OF_A_PRIZE: Q(ticket__isnull=False, state__in=Claim.TAKING),
    }
    said = [words for words, these in kinds.items() if claims.filter(these).exists()]
    return " ".join([*said, what_is_at_stake(request, claims)]).strip()


def end_many(
    request: HttpRequest, kind: str, claims: list[Claim], selected: int, why_not: str
) -> Outcome:
    """`claims` are those of the selection that can be ended, and `why_not` is for the others."""
    others = f"{selected - len(claims):,} left unchanged. {why_not}"
    if not claims:
        raise Refused(others)
    if len(claims) < selected:
        messages.error(request, others)
    return carry_out(request, releasing.start(claims, actor_of(request), kind))


def may_resize(claim: Claim) -> bool:
    return claim.is_live and not claim.price_stars and max(claim.party, claim.pool.max_party) > 1


class PartyForm(forms.Form):
    party = forms.IntegerField(label="Seats", min_value=1)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["party"] = self.initial["row"].party


class SwitchForm(forms.Form):
    option = forms.ModelChoiceField(Pool.objects.none(), widget=forms.RadioSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        claim, field = self.initial["row"], self.fields["option"]
        own = claim.holder.claims.filter(state__in=[State.GRANTED, State.HELD, State.WAITING])
        options = Pool.objects.unclosed().filter(lineup=claim.pool.lineup_id or 0)
        others = options.exclude(pk__in=own.values("pool"))
        field.queryset = others.order_by("starts_at", "pk")  # type: ignore[attr-defined]


class CollectedFilter(admin.SimpleListFilter):
    title = parameter_name = "collected"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("no", "Granted, not yet collected")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        return queryset.filter(state=State.GRANTED, collected_at=None) if self.value() else queryset


@admin.register(Claim)
class ClaimAdmin(FoundByPerson[Claim]):
    list_filter = ["state", CollectedFilter, DoorFilter, SignsFilter, "pool"]
    search_help_text = (
        "A Telegram id, a username, a name, a ref, a code, a payment's reference, "
        "or a ticket such as #12."
    )

    @property
    def parts(self) -> Sequence[object]:
        return [Decisions(), Payments(), self]

    def matching(self, term: str, request: HttpRequest) -> Q:
        if referred := claim_with(term):
            return Q(pk=referred.pk)
        found = super().matching(term, request)
        if ticket := re.fullmatch(r"#([0-9]{1,9})", term.replace(",", "")):
            giveaways = Pool.objects.filter(is_draw=True)
            return found | Q(pool__in=giveaways, ticket=int(ticket[1]))
        return found

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        linked_to = ("source__exact", "pool__lineup__id__exact")
        return lookup in linked_to or super().lookup_allowed(lookup, value, request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Claim]:
        # A join would be made for every row of a pool before the page's rows are picked.
        return super().get_queryset(request).prefetch_related("pool", "holder", "code")

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        changelist = super().get_changelist_instance(request)
        places = places_in_line(list(changelist.result_list))
        notes = ticket_notes(changelist.result_list)
        for claim in changelist.result_list:
            claim.ticket_note = notes.get(claim.pk)
            claim.place = places.get(claim.pk)
        return changelist

    def get_ordering(self, request: HttpRequest) -> list[str]:
        return ["rank", "pk"] if request.GET.get("state__exact") == State.WAITING else ["-pk"]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        code = ["code_text"] if may_see_codes(request) else []
        return ["id", "person", "standing", "in_pool", *code, "claimed"]

    def get_fields(self, request: HttpRequest, obj: Claim | None = None) -> list[Any]:
        listed = self.get_list_display(request)[1:]
        listed += [name for name in ("source", "ref", "note") if obj and getattr(obj, name)]
        listed += ["price", "is_paid", "reference"] if obj and obj.price else []
        if obj and answers_as_text(obj):
            listed.append("their_answers" if may_see_codes(request) else "masked_answers")
        door = ["door_pass", "let_in"] if may_see_codes(request) else ["let_in"]
        return [*listed, *door, "collected", "expires", "ended", "price_stars"]

    def title_of(self, row: Claim) -> str:
        return f"{name_of(row.holder)} in {row.pool}"

    def person(self, claim: Claim) -> SafeString | None:
        return link_to(claim.holder)

    @admin.display(description="state")
    def standing(self, claim: Claim) -> SafeString:
        if claim.ticket:
            note = getattr(claim, "ticket_note", "") or ticket_notes([claim])[claim.pk]
            return format_html("{} {}", self.state_badge(claim), note)
        state = self.state_badge(claim)
        if claim.party > 1:
            state = format_html("{} party&nbsp;of&nbsp;{}", state, claim.party)
        if claim.price and claim.state in (State.HELD, State.GRANTED) and not claim.is_paid:
            return format_html("{} {}&nbsp;due", state, claim.price)
        if claim.state != State.WAITING:
            return state
        place = getattr(claim, "place", None) or places_in_line([claim])[claim.pk]
        return format_html(
            "{}{} {}&nbsp;in&nbsp;line", state, "," * (claim.party > 1), ordinal(place)
        )

    @admin.display(description="pool")
    def in_pool(self, claim: Claim) -> SafeString | None:
        return link_to(claim.pool)

    @admin.display(description="code")
    def code_text(self, claim: Claim) -> str:
        return shown_code(claim) or "-"

    @admin.display(description="answers")
    def their_answers(self, claim: Claim) -> SafeString:
        return answers_as_text(claim)

    @admin.display(description="answers")
    def masked_answers(self, claim: Claim) -> SafeString:
        return masking.hide_in_html(answers_as_text(claim), claim.holder.key)

    def claimed(self, claim: Claim) -> str | None:
        return moment(claim.claimed_at, claim.pool)

    def collected(self, claim: Claim) -> str:
        return moment(claim.collected_at, claim.pool) or "-"

    @admin.display(description="pass")
    def door_pass(self, claim: Claim) -> str:
        return pass_of(claim) or "-"

    def let_in(self, claim: Claim) -> str:
        times = (f"{moment(each.at, claim.pool)}, by {each.actor}" for each in check_ins_of(claim))
        return "; ".join(times) or "-"

    def expires(self, claim: Claim) -> str:
        return moment(claim.expires_at, claim.pool) or "-"

    def ended(self, claim: Claim) -> str:
        return moment(claim.ended_at, claim.pool) or "-"

    @operation("Move to head of waitlist", when=lambda claim: claim.state == State.WAITING)
    def move_to_head(self, request: HttpRequest, claim: Claim) -> str:
        operating.move_to_head(claim, actor_of(request))
        return "They are next in line."

    @operation(
        "Change answers",
        form=AnswersForm,
        when=lambda claim: claim.pool.questions,
    )
    def change_answers(self, request: HttpRequest, claim: Claim, form: AnswersForm) -> str:
        if answering.set_answers(claim, form.changes, actor_of(request)):
            return "The answers are saved. The person is not told."
        return "No answer was changed."

    @operation(
        "Change party",
        warning="It grows only if there is room and nobody waits. Seats that it gives up go to "
        "the waitlist. The person is told.",
        form=PartyForm,
        when=may_resize,
    )
    def resize(self, request: HttpRequest, claim: Claim, form: PartyForm) -> str:
        size = form.cleaned_data["party"]
        if refusal := operating.resize_party(claim, size, actor_of(request)):
            raise Refused(operating.explain(claim.pool_id, refusal))
        return f"It is a party of {size}."

    @operation(
        "Switch option",
        warning="They get the other option in place of this one, or else keep this one.",
        form=SwitchForm,
        when=lambda claim: claim.state == State.GRANTED and claim.pool.lineup_id,
    )
    def switch(self, request: HttpRequest, claim: Claim, form: SwitchForm) -> Outcome:
        option = form.cleaned_data["option"]
        result = lineups.switch(claim, option, actor_of(request))
        if result.refusal or not result.claim:
            raise Refused(operating.explain(option.pk, result.refusal or Refusal.NO_CLAIM))
        return Outcome(f"They now have {option}.", self.url("change", result.claim.pk))

    @operation(
        "Reveal code",
        warning="Once you have seen the code as theirs, a release retires it. "
        "Until then it would return to stock.",
        when=lambda claim: claim.code_id and not claim.code_is_seen,
        permission="pools.reveal_code",
    )
    def reveal(self, request: HttpRequest, claim: Claim) -> str:
        if not revealing.reveal(claim):
            raise Refused("The claim has no code.")
        return "The code is revealed."

    @operation(
        "Replace code",
        warning="Their code is retired and they get the next in stock. So there is one code "
        "fewer to give out.",
        when=lambda claim: claim.state == State.GRANTED and claim.code_id,
        shown="code_id",
    )
    def replace_code(self, request: HttpRequest, claim: Claim) -> str:
        operating.replace_code(claim, actor_of(request))
        return f"The code is replaced. {operating.how_told(claim) or 'Their message is queued.'}"

    @operation(
        "Release",
        warning=f"This cannot be undone. {CODE_FATE}",
        when=lambda claim: claim.is_live and not (is_paid(claim) or claim.is_sealed_in),
        danger=True,
        bulk=True,
        together="release_all",
        forecast=what_a_release_does,
    )
    def release(self, request: HttpRequest, claim: Claim) -> str:
        if not operating.release(claim, actor_of(request)):
            raise Refused(ENDED)
        return "The claim is released."

    def release_all(self, request: HttpRequest, claims: list[Claim]) -> Outcome:
        live = [claim for claim in claims if claim.is_live and not claim.is_sealed_in]
        why_not = f"{ENDED} {SEALED_IN}" if any(c.is_sealed_in for c in claims) else ENDED
        outcome = end_many(request, LongAction.Kind.RELEASE, live, len(claims), why_not)
        return replace(outcome, rows=live)

    @operation(
        "Refund",
        warning=f"The buyer gets the Stars back and loses the slot. {CODE_FATE}",
        when=is_paid,
        danger=True,
        bulk=True,
        together="refund_all",
        forecast=lambda request, claims: what_is_at_stake(
            request, claims.filter(price_stars__gt=0)
        ),
    )
    def refund(self, request: HttpRequest, claim: Claim) -> str:
        if not is_paid(claim) or not operating.release(claim, actor_of(request)):
            raise Refused(NOT_PAID)
        return "The slot is released and the refund is queued."

    def refund_all(self, request: HttpRequest, claims: list[Claim]) -> Outcome:
        paid = [claim for claim in claims if is_paid(claim)]
        outcome = end_many(request, LongAction.Kind.REFUND, paid, len(claims), NOT_PAID)
        return replace(outcome, rows=paid)
