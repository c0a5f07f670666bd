"""The admin for pools. `bot.admin` registers pools and people, adding their Telegram side."""

from pools.admin import actions, claims, keys, ledger
from pools.kit.subjects import import_parts

__all__ = ["actions", "claims", "keys", "ledger"]

import_parts("pools", "admin")
