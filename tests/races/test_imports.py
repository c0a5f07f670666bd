import pytest

from pools.models import Code
from pools.stock import add_codes
from tests.pools.rig import ACTOR, make_pool


@pytest.mark.postgresql
def test_two_pools_that_import_one_code_at_once_do_not_both_get_it(race):
    pools = [make_pool(0, slug) for slug in ("one", "two")]
    for number in range(10):
        code = f"K{number}"
        race(*(lambda pool=pool, code=code: add_codes(pool, [code], ACTOR) for pool in pools))
    assert Code.objects.count() == 10
