"""The list of people and a person's page."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.http import content_disposition_header
from django.utils.safestring import SafeString

from pools import operating, personal
from pools.actions import erasing
from pools.admin.actions import carry_out
from pools.admin.claims import ClaimAdmin, shown_code
from pools.admin.display import moment, name_of, page_of
from pools.admin.search import FoundByPerson, find_people
from pools.claiming import places_in_line
from pools.draws.progress import ticket_notes
from pools.kit.admin import actor_of, badge, limits_on, may_see_codes, within_limits
from pools.kit.operations import Button, Outcome, operation
from pools.languages import english_name, spoken_language
from pools.models import Claim, Code, Event, Holder, Pool
from pools.payments.admin import money

# The page shows this many of their newest rows. The lists have the rest.
NEWEST = 100


@dataclass
class Entry:
    """A line of a person's timeline."""

    at: datetime
    # Chooses the line's marker: update, ledger, payment or message.
    source: str
    title: str
    url: str
    state: str = ""
    quote: str = ""
    notes: list[str] = field(default_factory=list)
    buttons: list[Button] = field(default_factory=list)

    @property
    def when(self) -> str | None:
        return moment(self.at)


class PoolChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Pool) -> str:
        return f"{obj.title} ({obj.slug}): {obj.remaining:,} free"


class GrantForm(forms.Form):
    pool = PoolChoice(Pool.objects.filter(called_off_at=None, is_draw=False).order_by("-pk"))
    party = forms.IntegerField(
        label="Seats",
        required=False,
        min_value=1,
        help_text="For a pool that takes parties. Empty is one, or as many as they have asked for.",
    )


class HolderAdmin(FoundByPerson[Holder]):
    change_form_template = "admin/pools/holder/page.html"
    list_display = ["person", "handle", "key", "standing", "first_seen"]
    list_filter = ["banned"]
    fieldsets = [(None, {"fields": ["key"]})]

    class Media:
        css = {"all": ["pools/pages.css"]}

    def matching(self, term: str, request: HttpRequest) -> Q:
        return Q(pk__in=find_people(term, request))

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/export/", self.export_view, "export"), *super().get_urls()]

    def export_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        holder = self.row_or_404(request, pk)
        if not self.may_export(request):
            raise PermissionDenied
        text = personal.export(holder.key)
        self.log_change(request, holder, "Exported their data.")
        headers = {"Content-Disposition": content_disposition_header(True, f"person-{pk}.json")}
        return HttpResponse(text, "application/json", headers=headers)

    def may_export(self, request: HttpRequest) -> bool:
        """The export has their codes and their messages, from every pool."""
        may = self.has_operate_permission(request) and may_see_codes(request)
        return may and not limits_on(request)

    def title_of(self, row: Holder) -> str:
        return name_of(row)

    def person(self, holder: Holder) -> str:
        return name_of(holder)

    @admin.display(description="username")
    def handle(self, holder: Holder) -> str:
        return holder.username and f"@{holder.username}"

    def standing(self, holder: Holder) -> SafeString:
        banned = badge("banned") if holder.banned else ""
        return format_html("{} {}", banned, badge("erased") if holder.is_erased else "")

    def first_seen(self, holder: Holder) -> str | None:
        return moment(holder.created_at)

    def language_of(self, holder: Holder) -> str:
        if holder.telegram_id is None:
            return ""
        if spoken_language(holder.language):
            why = "by choice"
        elif spoken_language(holder.app_language):
            why = "like their app"
        else:
            why = f"since Dibs lacks their app's “{holder.app_language}”"
            why = why if holder.app_language else "by default"
        return f"Gets {english_name(holder.reads)}, {why}"

    def page_context(self, request: HttpRequest, row: Holder) -> dict[str, Any]:
        entries = sorted(self.timeline(request, row), key=lambda entry: entry.at, reverse=True)
        return {
            **super().page_context(request, row),
            "standing": self.standing(row),
            "first_seen": self.first_seen(row),
            "language": self.language_of(row),
            "claims": self._claims(request, row),
            "may_export": self.may_export(request),
            "timeline": entries[:NEWEST],
            "timeline_is_cut": len(entries) >= NEWEST,
        }

    def _claims(self, request: HttpRequest, holder: Holder) -> list[dict[str, Any]]:
        claim_admin = ClaimAdmin(Claim, self.admin_site)
        if not claim_admin.has_view_permission(request):
            return []
        theirs = within_limits(request, holder.claims.all())
        claims = list(theirs.select_related("pool", "code").order_by("-pk")[:NEWEST])
        places, tickets = places_in_line(claims), ticket_notes(claims)
        return [
            {
                "claim": claim,
                "state": badge(claim.state),
                "place": places.get(claim.pk),
                "ticket": tickets.get(claim.pk),
                "expires": moment(claim.expires_at, claim.pool),
                "code": shown_code(claim) if may_see_codes(request) else "",
                "buttons": claim_admin.buttons(request, claim, back_to=page_of(holder)),
            }
            for claim in sorted(claims, key=lambda claim: not claim.is_live)
        ]

    def timeline(self, request: HttpRequest, holder: Holder) -> list[Entry]:
        """Of each source that the operator may view, the newest rows first."""
        entries = []
        if request.user.has_perm("pools.view_event"):
            events = within_limits(request, holder.events.exclude(kind=Event.Kind.PAID))
            events = events.select_related("pool", "code")
            for event in events.order_by("-at", "-pk")[:NEWEST]:
                notes = [event.reason.replace("_", " "), f"by {event.actor}"]
                # A restocked code may be someone else's by now.
                if event.code and event.code.state == Code.State.RETIRED and may_see_codes(request):
                    notes.append(f"the old code was {event.code.value}")
                title = event.pool.title if event.pool else "This person"
                state = badge(event.kind)
                entries.append(Entry(event.at, "ledger", title, page_of(event), state, notes=notes))
        if request.user.has_perm("pools.view_payment"):
            payments = within_limits(request, holder.payments.all())
            for paid in payments.select_related("pool").order_by("-paid_at")[:NEWEST]:
                title = f"Paid {money(paid.amount, paid.currency)}"
                title += f" for {paid.pool}" if paid.pool else ""
                state = badge(paid.state, paid.get_state_display())
                entries.append(Entry(paid.paid_at, "payment", title, page_of(paid), state))
        return entries

    @operation(
        "Grant a slot",
        warning="The slot is free of charge, and is given whatever the pool's times, pause or "
        "required chat. The pool must have one left.",
        form=GrantForm,
        when=lambda holder: not holder.banned,
    )
    def grant(self, request: HttpRequest, holder: Holder, form: GrantForm) -> str:
        pool = form.cleaned_data["pool"]
        claim = operating.grant(pool, holder.key, actor_of(request), form.cleaned_data["party"])
        slots = f"{claim.party} seats" if claim.party > 1 else "a slot"
        return f"They have {slots} in {pool.slug}. {operating.how_told(claim)}".strip()

    @operation(
        "Ban",
        warning="They can claim nothing more, and lose their holds, offers, places in line and "
        "entries. A draw passes them over, and says why. "
        "Granted slots stay until you release them.",
        when=lambda holder: not holder.banned,
        danger=True,
        bulk=True,
        together="ban_all",
    )
    def ban(self, request: HttpRequest, holder: Holder) -> str:
        operating.set_banned(holder, True, actor_of(request))
        return "They are banned."

    def ban_all(self, request: HttpRequest, holders: list[Holder]) -> Outcome:
        banned = operating.set_all_banned(holders, True, actor_of(request))
        return Outcome(f"Ban: done for {len(banned):,} of {len(holders):,}.", rows=banned)

    @operation("Unban", when=lambda holder: holder.banned, bulk=True)
    def unban(self, request: HttpRequest, holder: Holder) -> str:
        operating.set_banned(holder, False, actor_of(request))
        return "They can claim again."

    @operation(
        "Erase personal data",
        warning="Their name, username, and the texts to and from them are blanked for good. Their "
        "id, claims and payments stay, so that they cannot get a second slot.",
        danger=True,
    )
    def erase(self, request: HttpRequest, holder: Holder) -> Outcome:
        return carry_out(request, erasing.start(holder, actor_of(request)))
