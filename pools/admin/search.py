"""Finding people by whatever they give an operator."""

from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from pools.kit.admin import ReadOnlyAdmin, limits_on, may_see_codes, within_limits
from pools.links.models import PersonalLink
from pools.models import Code, Holder, Pool
from pools.revealing import holders_of

M = TypeVar("M", bound=Model)


def find_people(term: str, request: HttpRequest) -> QuerySet[Holder]:
    """By id, key, username, ref or part of a name; with the permission, by a code of theirs."""
    match = Q(key__in=[term, f"tg:{term}"]) | Q(username__iexact=term.removeprefix("@") or term)
    # SQLite ignores case in ASCII alone, so the usual spellings of a name are each tried.
    for spelling in [term] if term.isascii() else {term, term.lower(), term.title()}:
        match |= Q(name__icontains=spelling)
    links = PersonalLink.objects.filter(pool__in=Pool.objects.all(), ref=term).exclude(ref="")
    match |= Q(pk__in=within_limits(request, links).values("holder"))
    is_foreign = limits_on(request) and not limits_on(request).has(Code, value=term)
    if may_see_codes(request) and not is_foreign:
        match |= Q(pk__in=holders_of(term))
    return within_limits(request, Holder.objects.filter(match))


class FoundByPerson(ReadOnlyAdmin[M]):
    # This only makes Django draw the search box. `matching` does the search.
    search_fields = ["pk"]
    search_help_text = "A Telegram id, a username, a name or a code."

    def matching(self, term: str, request: HttpRequest) -> Q:
        return Q(holder__in=find_people(term, request))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        term = search_term.strip()
        return queryset.filter(self.matching(term, request)) if term else queryset, False
