"""Where released names are now. `pools.kit.moved` keeps them importable from where they were."""

MOVED = {
    "pools.admin.base": "pools.kit.admin",
    "pools.admin.operations": "pools.kit.operations",
    "pools.localtime": "pools.kit.localtime",
    "pools.spreadsheets": "pools.kit.spreadsheets",
    "pools.sql": "pools.kit.sql",
}
