"""A crowd's objects are what Django's own constructor makes of the same arguments."""

import pytest
from django.apps import apps
from django.db import models

from pools.kit.rows import CrowdModel
from pools.models import Claim, Holder, Pool

CROWD = [model for model in apps.get_models() if issubclass(model, CrowdModel)]


def contents(row):
    return vars(row) | {"_state": (row._state.db, row._state.adding, row._state.fields_cache)}


def assert_as_djangos(model, *row, **given):
    if model is Pool and not row:
        given["pass_secret"] = "random by default"
    models.Model.__init__(twin := model.__new__(model), *row, **given)
    assert contents(model(*row, **given)) == contents(twin)


@pytest.mark.parametrize("model", CROWD)
def test_defaults_and_rows(model, clock):
    assert_as_djangos(model)
    assert_as_djangos(model, pk=7)
    row = range(len(model._meta.concrete_fields))
    assert_as_djangos(model, *row)
    assert_as_djangos(model, *row[:-1], models.DEFERRED)
    first, second = vars(model()), vars(model())
    assert not [n for n, v in first.items() if isinstance(v, dict | list) and v is second[n]]


def test_related_objects_and_wrong_names(clock):
    assert_as_djangos(Claim, holder=Holder(id=3), pool_id=4, party=2, code=None)
    with pytest.raises(TypeError, match="partie"):
        Claim(partie=2)
    with pytest.raises(ValueError, match="Holder"):
        Claim(holder=3)
