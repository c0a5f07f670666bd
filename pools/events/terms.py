from pools import scope
from pools.models import Pool


def for_one_date(pool: Pool) -> list[str]:
    return scope.apply(pool, "doorkeepers", "", later=False)
