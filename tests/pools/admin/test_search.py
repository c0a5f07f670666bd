"""What is typed into a search box stays out of every address."""

import re
from html import unescape
from urllib.parse import urljoin

import pytest
from django.contrib import admin

from pools.admin.claims import ClaimAdmin
from pools.kit import searching
from tests.config.accounts import read, told
from tests.pools.admin.pages import Fields
from tests.pools.rig import claims_of, make_pool

CODE = "SECRET7"
CLAIMS = "/admin/pools/claim/"


@pytest.fixture
def claims(audited):
    """Two of the person with the code, and one of somebody else."""
    mine, _ = claims_of(make_pool(codes=[CODE, "OTHER"]), 1, 2)
    return [*claims_of(make_pool(slug="seats"), 1), mine]


def rows(response):
    return list(response.context["cl"].result_list)


def test_no_list_puts_the_term_in_an_address(claims, admin_client):
    lists = [page.url("changelist") for page in admin.site.pages() if page.search_fields]
    assert len(lists) > 10
    for path in lists:
        found = admin_client.post(path, {"q": CODE}, follow=True)
        assert f'name="q" value="{CODE}"' in found.text
        addresses = re.findall(r'(?:href|action|src)="([^"]*)"', found.text)
        assert CODE not in str([addresses, found.redirect_chain]), path


def test_filters_pages_and_actions_keep_the_search_but_not_its_text(claims, ann, monkeypatch):
    monkeypatch.setattr(ClaimAdmin, "list_per_page", 1)
    address = ann.post(f"{CLAIMS}?state__exact=granted", {"q": f" {CODE} "}).url
    first = ann.get(address)
    assert rows(first) == claims[:1]
    links = [unescape(link) for link in re.findall(r'href="([^"]*\?[^"]*)"', first.text)]
    assert CODE not in str(links)
    (second,) = (link for link in links if "p=2" in link)
    assert "state__exact=granted" in second
    assert rows(ann.get(urljoin(CLAIMS, second))) == claims[1:]
    unfiltered = ann.get(CLAIMS + first.context["cl"].clear_all_filters_qs)
    assert unfiltered.context["cl"].result_count == 2

    everything = {"action": "release", "select_across": 1, "index": 0, "_selected_action": 1}
    asked = ann.post(address, everything)
    assert "Release: 2 claims" in asked.text
    assert Fields(asked.text).values["next"] == address


def test_a_handle_means_nothing_to_another_login(claims, ann, vic):
    address = ann.post(CLAIMS, {"q": CODE}).url
    assert told(vic.get(address)) == "That search is no longer kept. Type it again."
    assert vic.post(CLAIMS, {"q": CODE}).url != address


def test_only_the_latest_searches_are_kept(ann, monkeypatch):
    monkeypatch.setattr(searching, "SEARCHES_KEPT", 2)
    a, b, _, _ = (ann.post(CLAIMS, {"q": term}).url for term in "abac")
    assert 'value="a"' in read(ann, a)
    assert ann.get(b).url == CLAIMS


def test_an_empty_huge_or_broken_term(claims, ann):
    assert ann.post(ann.post(CLAIMS, {"q": "a"}).url, {"q": " "}).url == CLAIMS
    assert "at most 500" in told(ann.post(CLAIMS, {"q": "x" * 501}))
    assert "Null characters" in ann.post(CLAIMS, {"q": "a\0"}, follow=True).text
