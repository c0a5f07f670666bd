"""Released names that have no use in Dibs itself any more, in terms of what replaced them."""

from pools.kit import jobs

CHORES = [(job.name, job.every, job.needs_token, job.run) for job in jobs.chores()]
