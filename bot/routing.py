"""The one table that says what an update is, what is checked first, and who handles it."""

from bot import typed
from bot.chat import language, routes
from bot.claims import buttons
from bot.claims import routes as claims
from bot.door import routes as door
from bot.drafts import routes as drafts
from bot.events import routes as events
from bot.lineups import routes as lineups
from bot.operators import routes as operators
from bot.operators.linking import is_invitation
from bot.payments import routes as payments
from bot.questions import buttons as questions
from bot.requests import Request
from bot.turns import Route

# By `Request.action`: a command, a button's data up to its colon, or a kind of update.
# `/command SLUG` is preferred to `/command` when the command has an argument.
ROUTES: dict[str, Route] = {
    "/start": operators.START,
    "/start SLUG": claims.CLAIM,
    "/claim": Route(routes.list_pools),
    "/claim SLUG": claims.CLAIM,
    "/cancel": Route(claims.cancel, ordered=True),
    "/cancel SLUG": events.CANCEL,
    "/mine": Route(claims.mine, indispensable=True),
    "/pass": door.COMMAND,
    "/pools": Route(routes.list_pools, indispensable=True),
    "/language": Route(language.choose),
    "/stop": Route(routes.stop, shared=True),
    "/help": operators.HELP,
    "/terms": Route(routes.support),
    "/paysupport": Route(routes.support),
    "/privacy": Route(routes.support),
    **dict.fromkeys(("/manage", "/counts", "/guests", "/pause", "/resume"), operators.COMMAND),
    "/paid": operators.PAID,
    "/notices": operators.NOTICES,
    "/login": operators.LOGIN,
    "/unlink": operators.UNLINK,
    "/new": drafts.COMMAND,
    "claim:": claims.CLAIM,
    "swap:": claims.CLAIM,
    "lineup:": lineups.PAGE,
    "cancel:": buttons.CANCEL,
    "giveup:": buttons.GIVE_UP,
    "keep:": buttons.KEEP,
    "accept:": buttons.ACCEPT,
    "party:": buttons.RESIZE,
    "calendar:": events.CALENDAR,
    "invoice:": buttons.INVOICE,
    "pass:": door.BUTTON,
    "language:": Route(language.choose),
    "announcements:": Route(routes.resubscribe),
    "manage:": operators.PRESS,
    "notices:": operators.NOTICES,
    "new:": drafts.PRESS,
    "answer:": questions.PRESS,
    "chatter": typed.MESSAGE,
    "nothing": typed.MESSAGE,
    "forward": typed.FORWARD,
    "membership": drafts.MEMBERSHIP,
    "stale_button": Route(buttons.stale_button),
    "checkout": Route(payments.checkout, find_pool=payments.pool_of_invoice),
    "paid": Route(payments.paid, find_pool=payments.pool_of_invoice),
    "refunded": Route(payments.refunded, find_pool=payments.pool_of_invoice, is_sign_of_life=False),
    "block": Route(routes.block, is_sign_of_life=False, shared=True),
    "unblock": Route(routes.unblock, shared=True),
}
# What no route matches.
UNOWNED = Route(routes.unknown)


def route_of(request: Request) -> Route:
    if request.is_press:
        # The colon keeps forged data from passing for a payment or a block.
        return ROUTES.get(f"{request.action}:", ROUTES["stale_button"])
    if request.action == "/start" and is_invitation(request.slug):
        return operators.INVITATION
    with_argument = ROUTES.get(f"{request.action} SLUG") if request.slug else None
    return with_argument or ROUTES.get(request.action, UNOWNED)
