"""A pool's links: making one with a tag or for one person, and counting what came by them."""

from datetime import timedelta
from typing import Any

import segno
from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone

from pools import gateway
from pools.admin.display import page_of
from pools.admin.panels import Panel
from pools.kit.operations import Button, Outcome, operation
from pools.kit.widgets import DurationField
from pools.links import counting, issuing
from pools.links.payloads import tagged
from pools.models import Pool
from pools.models.claims import MAX_REF

# Pixels for each square of the QR code, which makes it sharp enough for a poster.
QR_SCALE = 24
# Ten years, which keeps the time inside the calendar.
MAX_DAYS = 3650


def qr_code_of(link: str) -> str:
    return link and segno.make_qr(link).png_data_uri(scale=QR_SCALE)


class PersonalLinkForm(forms.Form):
    ref = forms.CharField(
        label="For",
        max_length=MAX_REF,
        help_text="Your own name for the person, such as their customer number. Their claim keeps "
        "it as its ref. If they have a link already, that one gets the settings below.",
    )
    source = forms.CharField(label="Campaign tag", required=False)
    days = DurationField(
        label="Valid for",
        unit="day",
        required=False,
        min_value=1,
        max_value=MAX_DAYS,
        help_text="Such as “3 days” or “2 weeks”. Empty never expires.",
    )


class LinksPanel(Panel):
    section, live = "admin/pools/pool/sources.html", "sources"

    def routes(self) -> list[URLPattern]:
        return [
            self.admin.route("<int:pk>/links/", self.links_view, "links"),
        ]

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        sources, personal = counting.by_source(pool), counting.personal_links(pool)
        is_used = sources or personal["issued"] or pool.personal_only
        return {"sources": sources, "personal": personal} if is_used else None

    def links_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """A campaign's link is only worked out, so making one changes nothing."""
        pool, source = self.admin.row_or_404(request, pk), request.GET.get("source", "")
        payload = problem = ""
        try:
            payload = (
                tagged(pool, source, for_series="series" in request.GET) if source.strip() else ""
            )
        except ValidationError as error:
            problem = " ".join(error.messages)
        link = payload and (prefix := gateway.bot.link_prefix()) and prefix + payload
        spec = self.admin.operations["issue_link"]
        issue = Button(spec, self.admin.url("operate", pk, "issue_link"), {"next": request.path})
        return self.admin.render(
            request,
            "admin/pools/pool/links.html",
            title=f"Links: {pool}",
            original=pool,
            pool=pool,
            source=source,
            problem=problem,
            payload=payload,
            link=link,
            qr_code=qr_code_of(link),
            buttons=[issue] if self.admin.may_run(request, spec) and not pool.called_off_at else [],
            personal=counting.personal_links(pool),
        )

    @operation(
        "Issue a personal link",
        form=PersonalLinkForm,
        when=lambda pool: pool.personal_only and not pool.called_off_at,
    )
    def issue_link(self, request: HttpRequest, pool: Pool, form: PersonalLinkForm) -> Outcome:
        ref, source, days = (form.cleaned_data[name] for name in ("ref", "source", "days"))
        expires_at = timezone.now() + timedelta(days=days) if days else None
        link, is_new = issuing.issue(pool, ref, source=source, expires_at=expires_at)
        text = "The link is issued." if is_new else "They had a link already. This is it."
        return Outcome(text, page_of(link))
