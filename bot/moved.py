"""Where released names are now. `pools.kit.moved` keeps them importable from where they were."""

MOVED = {
    "bot.admin.history": "pools.kit.history",
    "bot.handlers": "",
    "bot.handlers.chat": "bot.chat",
    "bot.handlers.claims": "bot.claims.routes",
    "bot.handlers.dispatch": "bot.inbox.dispatch",
    "bot.handlers.dispatch:HANDLERS": "bot.released:HANDLERS",
    "bot.handlers.order": "bot.claims.order",
    "bot.handlers.payments": "bot.payments.routes",
    "bot.handlers.requests": "bot.requests",
    "bot.handlers.turns": "bot.visits",
    "bot.handlers.turns:Turn": "bot.visits:Visit",
    "bot.inbox.intake:PROGRAM_LIMIT_EXCEEDED": "pools.kit.jobs:PROGRAM_LIMIT_EXCEEDED",
    "bot.invoices": "bot.payments.invoices",
    "bot.notices": "bot.claims.notices",
    "bot.outbox.sweeps": "bot.claims.clocks",
    "bot.outbox.sweeps:SWEEPS": "bot.released:SWEEPS",
    "bot.reconciliation": "bot.payments.reconciliation",
}
