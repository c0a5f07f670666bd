"""Released names that have no use in Dibs itself any more, in terms of what replaced them."""

from pools.kit import jobs

SWEEPS = tuple(job.run for job in jobs.sweeps())
