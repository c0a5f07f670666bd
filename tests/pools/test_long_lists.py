"""No statement fails because the list in it has grown, on either database."""

import pytest
from django.db import OperationalError, connection, transaction
from django.db.models import prefetch_related_objects

from pools.kit.errors import is_transient
from pools.models import Claim, Holder

pytestmark = [pytest.mark.both, pytest.mark.django_db]

# More variables than any build of SQLite allows.
VERY_MANY = 250_001


def test_a_filter_takes_a_list_of_any_length():
    keys = ["tg:1", 'api:ü "quoted" 🎟', "17"]
    holders = [Holder.objects.create(key=key) for key in [*keys, "left out"]]
    ids = [None, *(holder.pk for holder in holders[:3]), *range(-VERY_MANY, 0)]
    assert Holder.objects.filter(pk__in=ids).count() == 3
    texts = [*keys, *(f"nobody {n}" for n in range(1000))]
    assert set(Holder.objects.filter(key__in=texts)) == set(holders[:3])
    assert list(Holder.objects.exclude(key__in=texts)) == holders[3:]


def test_a_prefetch_takes_thousands_of_rows():
    holders = Holder.objects.bulk_create(Holder(key=f"api:{n}") for n in range(1300))
    claims = [Claim(holder_id=holder.pk) for holder in holders]
    prefetch_related_objects(claims, "holder", "code")
    assert [claim._state.fields_cache["holder"] for claim in claims] == holders


def test_a_statement_that_is_too_large_is_not_taken_for_a_busy_database():
    too_wide = f"SELECT {', '.join(['1'] * 40_000)}"
    with pytest.raises(OperationalError) as raised, transaction.atomic():
        connection.cursor().execute(too_wide)
    assert not is_transient(raised.value)
