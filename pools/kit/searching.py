"""A search box that keeps what was typed out of addresses, and so out of histories and logs.

What is typed may be a code. The box posts it, the session keeps it, and the list's address and
links carry a handle in its place. A link may still give a term that is no secret, as `?q=123`.
"""

import re
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.contrib.admin.views.main import SEARCH_VAR, ChangeList
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.utils.crypto import salted_hmac

# Logins hold values that were made with this, so it stays the same if the module moves.
SALT = "pools.kit.searching"

M = TypeVar("M", bound=Model)

SESSION_KEY = "searches"
# This is enough for an operator's open tabs and their Back button.
SEARCHES_KEPT = 50
# Longer than any code, name or charge id.
MAX_CHARACTERS = 500
HANDLE = re.compile(r"~[0-9a-f]{16}")

if TYPE_CHECKING:

    class _ModelAdmin(admin.ModelAdmin[M]): ...
else:

    class _ModelAdmin(admin.ModelAdmin, Generic[M]): ...


class PrivateSearchAdmin(_ModelAdmin[M]):
    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if SEARCH_VAR in request.POST:
            if not self.has_view_or_change_permission(request):
                raise PermissionDenied
            return _list_with(request, _keep(request, request.POST[SEARCH_VAR].strip()))
        given = request.GET.get(SEARCH_VAR, "")
        if HANDLE.fullmatch(given):
            if not (term := request.session.get(SESSION_KEY, {}).get(given)):
                messages.warning(request, "That search is no longer kept. Type it again.")
                return _list_with(request, "")
            request.GET = _with_search(request, term)  # type: ignore[assignment]
        return super().changelist_view(request, extra_context)

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        """The rows are found by the term, and the links are made from the address."""
        found: Any = super().get_changelist_instance(request)
        if given := _address_of(request).get(SEARCH_VAR):
            found.params[SEARCH_VAR], found.filter_params[SEARCH_VAR] = given, [given]
            for name in ("clear_all_filters_qs", "add_facet_link", "remove_facet_link"):
                query = QueryDict(getattr(found, name).removeprefix("?"), mutable=True)
                query[SEARCH_VAR] = given
                setattr(found, name, f"?{query.urlencode()}")
        return found  # type: ignore[no-any-return]

    def get_preserved_filters(self, request: HttpRequest) -> str:
        address = _address_of(request)
        if SEARCH_VAR in address:
            return urlencode({"_changelist_filters": address.urlencode()})
        return super().get_preserved_filters(request)


def _keep(request: HttpRequest, term: str) -> str:
    """Returns the handle, which tells nothing of the term to anyone outside this session."""
    if len(term) > MAX_CHARACTERS:
        messages.error(request, f"Search for at most {MAX_CHARACTERS} characters.")
        return ""
    if not term:
        return ""
    handle = "~" + salted_hmac(SALT, f"{request.session.session_key}:{term}").hexdigest()[:16]
    others = [pair for pair in request.session.get(SESSION_KEY, {}).items() if pair[0] != handle]
    request.session[SESSION_KEY] = dict([*others, (handle, term)][-SEARCHES_KEPT:])
    return handle


def _address_of(request: HttpRequest) -> QueryDict:
    return QueryDict(request.META.get("QUERY_STRING", ""))


def _with_search(request: HttpRequest, search: str) -> QueryDict:
    query = request.GET.copy()
    query.setlist(SEARCH_VAR, [search] if search else [])
    return query


def _list_with(request: HttpRequest, handle: str) -> HttpResponse:
    query = _with_search(request, handle).urlencode()
    return HttpResponseRedirect(f"{request.path}?{query}".removesuffix("?"))
