"""Each named query returns and writes what its twin in the ORM does."""

import inspect
from contextlib import nullcontext
from runpy import run_path

import pytest
from django.db import connection, models, transaction
from django.test.utils import CaptureQueriesContext

import bot.queries
import pools.queries
from bot.models import Attempt, CommandMark, Contact, Message, SeenUpdate
from pools.kit import rows, sql
from pools.models import Claim, Code, Event, Holder, Pool
from tests.queries.twins import BIG, NOW, TWINS, A, B, C, furnish

pytestmark = [pytest.mark.both, pytest.mark.django_db]

MODULES = (pools.queries, bot.queries)
MODELS = (Pool, Holder, Claim, Code, Event, Attempt, CommandMark, Contact, Message, SeenUpdate)
QUERIES = {
    name: function
    for module in MODULES
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


@pytest.fixture(autouse=True)
def _still_clock(time_machine):
    time_machine.move_to(NOW, tick=False)


def unless_drawn(pk):
    return pk if pk in (A, B, C) else None


def plain(value):
    """Comparable, and without the ids that were drawn: a rollback does not give those back."""
    if isinstance(value, models.Model):
        row = {field.attname: getattr(value, field.attname) for field in value._meta.fields}
        return row | {"id": unless_drawn(value.pk)}
    if isinstance(value, tuple):
        update_id, pk, *rest = value
        return update_id, unless_drawn(pk), *rest
    return value


def effect(function, twin):
    """What it returns, and the tables afterwards."""
    with transaction.atomic():
        returned = [plain(each) for each in function(*twin.arguments()) or ()]
        tables = {m.__name__: list(map(plain, m._base_manager.order_by("pk"))) for m in MODELS}
        transaction.set_rollback(True)
    return (returned if twin.ordered else sorted(returned, key=identity)), tables


def identity(value):
    return repr([*value.values()][:3] if isinstance(value, dict) else value)


def test_every_query_has_a_twin():
    assert QUERIES.keys() == TWINS.keys()


@pytest.mark.parametrize("name", TWINS)
def test_a_query_does_what_its_twin_does(name):
    furnish()
    twin = TWINS[name]
    expected = effect(twin.in_the_orm, twin)
    assert expected != effect(lambda *arguments: None, twin)
    for planning in (nullcontext, sql.kept_plans):
        with planning():
            assert effect(QUERIES[name], twin) == expected


def test_every_query_is_in_the_query_log():
    furnish()
    for name, twin in TWINS.items():
        with sql.kept_plans():
            arguments = twin.arguments()
            with CaptureQueriesContext(connection) as log:
                QUERIES[name](*arguments)
            transaction.set_rollback(True)
        assert len(log) >= 1, name


def test_new_rows_get_their_own_ids():
    furnish()
    (claims,) = TWINS["add_claims"].arguments()
    pools.queries.add_claims(claims)
    assert [Claim.objects.get(pk=c.pk).holder_id for c in claims] == [c.holder_id for c in claims]


def forget_columns():
    for cached in [*vars(sql).values(), *vars(rows).values()]:
        getattr(cached, "cache_clear", lambda: None)()


@pytest.fixture
def one_more_field():
    """On every model. Its column has no default, so a query that leaves it out writes a NULL."""
    for model in MODELS:
        field = models.JSONField(default=lambda: {"number": BIG})
        model.add_to_class("novelty", field)
        with connection.cursor() as cursor:
            table, kind = model._meta.db_table, field.db_type(connection)
            cursor.execute(f"ALTER TABLE {table} ADD COLUMN novelty {kind}")
    forget_columns()
    yield
    for model in MODELS:
        model._meta.local_fields.remove(model._meta.get_field("novelty"))
        model._meta._expire_cache()
        del model.novelty
    forget_columns()


def test_a_new_field_needs_no_edit_in_the_queries(one_more_field):
    furnish()
    Contact.objects.update(novelty="To be replaced")
    # As a process that starts with the new field would read them.
    queries = {name: each for module in MODULES for name, each in run_path(module.__file__).items()}
    for name, twin in TWINS.items():
        returned, tables = effect(queries[name], twin)
        assert (returned, tables) == effect(twin.in_the_orm, twin), name
        assert tables["Claim"][0]["novelty"] == {"number": BIG}
