import pytest
from django.contrib import admin

from pools import operating
from pools.admin.display import page_of
from pools.models import Claim, Code, Event, Holder, Payment, Pool
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import download, listed, under
from tests.pools.rig import ACTOR, claims_of, make_pool, pay

pytestmark = pytest.mark.once

MODELS = [Pool, Holder, Claim, Code, Payment, Event]


@pytest.fixture
def pool(db):
    """With a code that is retired, one that is assigned and one in stock."""
    pool = make_pool(codes=["SECRET-1", "SECRET-2", "SECRET-3"], price_stars=5)
    operating.replace_code(pay(claims_of(pool, 1)[0]).claim, ACTOR)
    return pool


def everything():
    return [list(model.objects.order_by("pk").values()) for model in MODELS]


def list_of(model):
    return f"/admin/pools/{model._meta.model_name}/"


def test_a_viewer_can_change_nothing(vic, pool):
    before = everything()
    paths = [under(pool, "import/")]
    for model in MODELS:
        row = model.objects.first()
        paths += [page_of(row), under(row, "delete/"), f"{list_of(model)}add/"]
        for name in admin.site.get_model_admin(model).operations:
            paths += [under(row, f"do/{name}/"), f"{list_of(model)}do/{name}/"]
        assert "/do/" not in read(vic, page_of(row))
        assert 'name="action"' not in read(vic, list_of(model))
    assert under(pool, "do/call_off/") in paths
    assert {path: vic.post(path).status_code for path in paths} == dict.fromkeys(paths, 403)
    assert everything() == before


def test_not_even_a_superuser_deletes_a_row_or_edits_the_books(admin_client, pool):
    before = everything()
    for model in MODELS:
        row = model.objects.first()
        assert admin_client.post(under(row, "delete/"), {"post": "yes"}).status_code == 403
        assert "delete_selected" not in read(admin_client, list_of(model))
        if model is not Pool:
            assert admin_client.post(page_of(row)).status_code == 403
            assert admin_client.get(f"{list_of(model)}add/").status_code == 403
    assert everything() == before


def test_only_the_permission_shows_a_code(ann, vic, pool):
    def all_pages(client):
        paths = [page_of(row) for model in MODELS for row in model.objects.all()]
        pages = [read(client, path) for path in [*paths, *map(list_of, MODELS)]]
        return "".join(pages + [download(client, pool, n) for n in ("claims.csv", "claims.json")])

    assert "SECRET" not in all_pages(vic)
    assert vic.get(under(pool, "export/unused-codes.csv")).status_code == 403
    shown = all_pages(ann)
    assert all(code.value in shown for code in Code.objects.all())


@pytest.mark.parametrize("model", ["holder", "claim", "code", "payment", "event"])
def test_only_the_permission_finds_a_row_by_its_code(ann, vic, pool, model):
    for code in ("SECRET-1", "SECRET-2"):
        assert listed(ann, model, q=code)
        assert not listed(vic, model, q=code)


@pytest.mark.parametrize(
    "query",
    [
        "code/?value__startswith=S",
        "code/?value=SECRET-1",
        "claim/?code__value__gt=S",
        "event/?code__value=SECRET-1",
        "holder/?claims__code__value__startswith=S",
        "pool/?codes__value__startswith=S",
    ],
)
def test_a_filter_in_the_address_cannot_spell_out_a_code(vic, pool, query):
    assert vic.get(f"/admin/pools/{query}").status_code == 400


def test_each_part_needs_its_own_permission(pool):
    nobody = logged_in("nobody")
    for rest in ("figures/", "export/claims.csv", "import/", "change/"):
        assert nobody.get(under(pool, rest)).status_code == 403
    editor = logged_in("editor", permissions=["change_pool", "view_holder"])
    assert editor.get(under(pool, "export/claims.csv")).status_code == 403
    assert editor.post(under(pool, "do/copy/")).status_code == 403
    person = editor.get(page_of(Holder.objects.get())).context
    assert (person["claims"], person["timeline"]) == ([], [])
    assert "NEW-1" not in editor.post(under(pool, "import/"), {"pasted": "NEW-1"}).text
