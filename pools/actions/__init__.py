"""Actions too long for one transaction. Importing a module registers its kind with `running`."""

from pools.actions import calling_off, erasing, releasing, running

__all__ = ["calling_off", "erasing", "releasing", "running"]
