"""The public name of each kind of event. docs/reference/integrations.md says what each means."""

from pools.models import Event

Kind = Event.Kind

TYPES: dict[str, str] = {
    Kind.GRANTED: "claim.granted",
    Kind.HELD: "claim.held",
    Kind.OFFERED: "claim.offered",
    Kind.WAITING: "claim.waiting",
    Kind.RELEASED: "claim.released",
    Kind.EXPIRED: "claim.expired",
    Kind.ENTERED: "claim.entered",
    Kind.LOST: "claim.lost",
    Kind.APPLIED: "claim.applied",
    Kind.DECLINED: "claim.declined",
    Kind.MOVED_UP: "claim.moved_up",
    Kind.PARTY_CHANGED: "claim.party_changed",
    Kind.CHECKED_IN: "claim.checked_in",
    Kind.CHECK_IN_UNDONE: "claim.check_in_undone",
    Kind.ANSWERED: "claim.answered",
    Kind.CODE_REPLACED: "claim.code_replaced",
    Kind.RESTOCKED: "code.restocked",
    Kind.CREATED: "pool.created",
    Kind.CHANGED: "pool.changed",
    Kind.RESIZED: "pool.resized",
    Kind.CALLED_OFF: "pool.called_off",
    Kind.PAID: "payment.paid",
    Kind.REFUND_OWED: "payment.refund_owed",
    Kind.REFUNDED: "payment.refunded",
    Kind.RECEIVED: "receipt.received",
    Kind.OWED: "receipt.owed",
    Kind.REPAID: "receipt.repaid",
    Kind.BANNED: "holder.banned",
    Kind.UNBANNED: "holder.unbanned",
    Kind.ERASED: "holder.erased",
    Kind.SEALED: "draw.sealed",
    Kind.DRAWN: "draw.drawn",
    Kind.RESTORED: "draw.restored",
}
