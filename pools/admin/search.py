"""Finding people by whatever they give an operator."""

import re
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from pools.chats import plain_chat
from pools.kit.admin import ReadOnlyAdmin, limits_on, may_see_codes, within_limits
from pools.links.models import PersonalLink
from pools.models import Code, Holder, Pool
from pools.revealing import holders_of

M = TypeVar("M", bound=Model)


# A name has few words. More than this is one phrase, such as a code.
MOST_WORDS = 5
# Letters that people type for one another: in Russian, and between Arabic and Persian.
ALIKE = ("её", "يی", "كک")
_ID_LINK = re.compile(r"tg:(?://)?(?:user\?id|openmessage\?user_id)=([0-9]+)")
_WEB_APP_LINK = re.compile(r"(?:https?://)?web\.telegram\.org/\w+/#(@\w+|[0-9]+)")


def _person_in(term: str) -> str:
    """The @username or the id that a link to somebody stands for. Other text stays as it is."""
    link = _ID_LINK.fullmatch(term) or _WEB_APP_LINK.fullmatch(term)
    return link[1] if link else plain_chat(term)


def _has_part(word: str) -> Q:
    if word.isascii():
        # A number is an id or a ticket, and would be part of many usernames by chance.
        in_username = Q() if word.isdecimal() else Q(username__icontains=word)
        return Q(name__icontains=word) | in_username
    return Q(name__regex="".join(map(_in_any_case, word)))


def _in_any_case(letter: str) -> str:
    """SQLite ignores case in ASCII alone, and so does PostgreSQL in the C locale."""
    alike = next((each for each in ALIKE if letter.lower() in each), letter)
    spellings = {spelling for each in alike for spelling in (each, each.lower(), each.upper())}
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"


def find_people(term: str, request: HttpRequest) -> QuerySet[Holder]:
    """By id, key, username, link, ref or parts of a name; with the permission, by their code."""
    named, words = _person_in(term), term.split()
    match = Q(key__in=[term, f"tg:{named}"]) | Q(username__iexact=named.removeprefix("@") or named)
    match |= Q(*map(_has_part, words if len(words) <= MOST_WORDS else [term]))
    links = PersonalLink.objects.filter(pool__in=Pool.objects.all(), ref=term).exclude(ref="")
    match |= Q(pk__in=within_limits(request, links).values("holder"))
    is_foreign = limits_on(request) and not limits_on(request).has(Code, value=term)
    if may_see_codes(request) and not is_foreign:
        match |= Q(pk__in=holders_of(term))
    return within_limits(request, Holder.objects.filter(match))


class FoundByPerson(ReadOnlyAdmin[M]):
    # This only makes Django draw the search box. `matching` does the search.
    search_fields = ["pk"]
    search_help_text = "Part of a name, a username, a t.me link, a Telegram id or a code."

    def matching(self, term: str, request: HttpRequest) -> Q:
        return Q(holder__in=find_people(term, request))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        term = search_term.strip()
        return queryset.filter(self.matching(term, request)) if term else queryset, False
