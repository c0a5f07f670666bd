"""A pool's links: making one with a tag or for one person, and counting what came by them."""

from datetime import timedelta
from typing import Any

import segno
from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern
from django.utils import timezone

from pools import gateway
from pools.admin.display import page_of
from pools.kit.admin import ReadOnlyAdmin
from pools.kit.operations import Button, Outcome, operation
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
    days = forms.IntegerField(
        label="Valid for days",
        required=False,
        min_value=1,
        max_value=MAX_DAYS,
        help_text="Empty never expires.",
    )


class LinksAdmin(ReadOnlyAdmin[Pool]):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/links/", self.links_view, "links"),
            self.route("<int:pk>/sources/", self.sources_view, "sources"),
            *super().get_urls(),
        ]

    def page_context(self, request: HttpRequest, row: Pool) -> dict[str, Any]:
        return {**super().page_context(request, row), **_figures(row)}

    def sources_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.row_or_404(request, pk)
        return render(request, "admin/pools/pool/sources.html", {"pool": pool, **_figures(pool)})

    def links_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """A campaign's link is only worked out, so making one changes nothing."""
        pool, source = self.row_or_404(request, pk), request.GET.get("source", "")
        payload = problem = ""
        try:
            payload = tagged(pool, source) if source.strip() else ""
        except ValidationError as error:
            problem = " ".join(error.messages)
        link = payload and (prefix := gateway.bot.link_prefix()) and prefix + payload
        spec = self.operations["issue_link"]
        issue = Button(spec, self.url("operate", pk, "issue_link"), {"next": request.path})
        return self.render(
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
            buttons=[issue] if self.may_run(request, spec) and not pool.called_off_at else [],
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


def _figures(pool: Pool) -> dict[str, Any]:
    return {"sources": counting.by_source(pool), "personal": counting.personal_links(pool)}
