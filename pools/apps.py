from pools.kit import subjects


class PoolsConfig(subjects.WithSubjects):
    name = "pools"
    default = True
