"""The admin for pools. `bot.admin` registers pools and people, adding their Telegram side."""

from pools.admin import actions, claims, codes, deliveries, endpoints, keys, ledger, links, payments

__all__ = [
    "actions",
    "claims",
    "codes",
    "deliveries",
    "endpoints",
    "keys",
    "ledger",
    "links",
    "payments",
]
