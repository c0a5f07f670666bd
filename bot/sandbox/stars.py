"""The bot's account of Telegram Stars."""

import secrets
import time
from dataclasses import dataclass

from bot.sandbox.chats import Chat
from bot.sandbox.wire import Json, bad_request


@dataclass
class Charge:
    id: str
    payer: Chat
    terms: Json
    refunded: bool = False

    def as_payment(self) -> Json:
        return self.terms | {
            "telegram_payment_charge_id": self.id,
            "provider_payment_charge_id": "",
        }


def place_of(message: Json) -> tuple[int, int]:
    return message["chat"]["id"], message["message_id"]


class Stars:
    def __init__(self) -> None:
        self.balance = 0
        self.transactions: list[Json] = []
        self.charges: dict[str, Charge] = {}
        self._invoices: dict[tuple[int, int], Json] = {}

    def add_invoice(self, message: Json, payload: str) -> None:
        self._invoices[place_of(message)] = {
            "currency": message["invoice"]["currency"],
            "total_amount": message["invoice"]["total_amount"],
            "invoice_payload": payload,
        }

    def terms(self, invoice: Json) -> Json:
        if terms := self._invoices.get(place_of(invoice)):
            return terms
        raise ValueError("That message is not an invoice")

    def charge(self, payer: Chat, invoice: Json) -> Charge:
        id = f"stx{secrets.token_urlsafe(48)}"
        charge = self.charges[id] = Charge(id, payer, self.terms(invoice))
        self._record(charge, "source")
        self.balance += charge.terms["total_amount"]
        return charge

    def refund(self, charge: Charge) -> None:
        if charge.refunded:
            raise bad_request("CHARGE_ALREADY_REFUNDED")
        charge.refunded = True
        self._record(charge, "receiver")
        self.balance -= charge.terms["total_amount"]

    def _record(self, charge: Charge, direction: str) -> None:
        self.transactions.append(
            {
                "id": charge.id,
                "amount": charge.terms["total_amount"],
                "date": int(time.time()),
                direction: {
                    "type": "user",
                    "transaction_type": "invoice_payment",
                    "user": charge.payer.as_user(),
                    "invoice_payload": charge.terms["invoice_payload"],
                },
            }
        )
