"""Where released names are now. `pools.kit.moved` keeps them importable from where they were."""

MOVED = {
    "pools.admin.base": "pools.kit.admin",
    "pools.admin.operations": "pools.kit.operations",
    "pools.claiming:refusal_of_newcomer": "pools.released:refusal_of_newcomer",
    "pools.claiming:stakes_in": "pools.claiming:own_claims_in",
    "pools.localtime": "pools.kit.localtime",
    "pools.spreadsheets": "pools.kit.spreadsheets",
    "pools.sql": "pools.kit.sql",
    "pools.sql:rush": "pools.kit.sql:kept_plans",
}
