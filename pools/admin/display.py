"""How people, pools and times appear in the admin's lists and pages."""

from datetime import datetime, timedelta

from django.db.models import Model
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools.models import Holder, Pool


def page_of(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def link_to(row: Model | None) -> SafeString | None:
    if row is None:
        return None
    if isinstance(row, Pool):
        return format_html('<a href="{}">{}</a>', page_of(row), pool_name(row))
    text = name_of(row) if isinstance(row, Holder) else row
    return format_html('<a href="{}"><bdi>{}</bdi></a>', page_of(row), text)


def pool_name(pool: Pool) -> SafeString:
    """A copy has its original's title, so the short name goes with it."""
    if pool.title == pool.slug:
        return format_html("<bdi>{}</bdi>", pool.title)
    return format_html('<bdi>{}</bdi> <small class="slug">{}</small>', pool.title, pool.slug)


def name_of(holder: Holder) -> str:
    return holder.name or (f"@{holder.username}" if holder.username else holder.key)


def moment(at: datetime | None, pool: Pool | None = None) -> str | None:
    """In the pool's zone, or else the admin's, and always saying which."""
    if at is None:
        return None
    local = timezone.localtime(at, pool.zone if pool else None)
    day = dateformat.format(local, "j M Y")
    return f"{day}, {local:%H:%M:%S %Z}" if local.second else f"{day}, {local:%H:%M %Z}"


def time_of(pool: Pool, name: str) -> str | None:
    """One of the pool's times. An event of whole days has a first and a last day, with no hour."""
    at = getattr(pool, name)
    if not (at and pool.all_day and name in ("starts_at", "ends_at")):
        return moment(at, pool)
    noon = at + timedelta(hours=12 if name == "starts_at" else -12)
    return dateformat.format(noon.astimezone(pool.zone), "j M Y")
