"""The bot's account of Telegram Stars."""

import secrets
import time
from dataclasses import dataclass

from bot.sandbox.chats import Chat
from bot.sandbox.wire import Json, bad_request

NANO = 10**9
AFFILIATE = {"id": 998, "is_bot": False, "first_name": "Affiliate"}


@dataclass
class Charge:
    id: str
    payer: Chat
    terms: Json
    refunded: bool = False
    commission_per_mille: int = 0

    @property
    def commission(self) -> int:
        """The affiliate's share, in billionths of a Star."""
        return int(self.terms["total_amount"]) * self.commission_per_mille * NANO // 1000

    @property
    def credited(self) -> int:
        """The bot's share, in billionths of a Star."""
        return int(self.terms["total_amount"]) * NANO - self.commission

    def as_payment(self) -> Json:
        return self.terms | {
            "telegram_payment_charge_id": self.id,
            "provider_payment_charge_id": "",
        }


def place_of(message: Json) -> tuple[int, int]:
    return message["chat"]["id"], message["message_id"]


def _amount(nanostars: int) -> Json:
    """Whole Stars, rounded towards zero, and the rest with the same sign."""
    sign = -1 if nanostars < 0 else 1
    stars, rest = divmod(abs(nanostars), NANO)
    return {"amount": sign * stars} | ({"nanostar_amount": sign * rest} if rest else {})


class Stars:
    def __init__(self) -> None:
        self.nanostars = 0
        self.transactions: list[Json] = []
        self.charges: dict[str, Charge] = {}
        self.invoices: dict[tuple[int, int], Json] = {}

    @property
    def balance(self) -> int:
        return self.nanostars // NANO

    def add_invoice(self, message: Json, payload: str) -> None:
        self.invoices[place_of(message)] = {
            "currency": message["invoice"]["currency"],
            "total_amount": message["invoice"]["total_amount"],
            "invoice_payload": payload,
        }

    def terms(self, invoice: Json) -> Json:
        if terms := self.invoices.get(place_of(invoice)):
            return terms
        raise ValueError("That message is not an invoice")

    def charge(self, payer: Chat, invoice: Json, commission_per_mille: int = 0) -> Charge:
        if not 0 <= commission_per_mille < 1000:
            raise ValueError("A commission is 0 to 999 per mille")
        id = f"stx{secrets.token_urlsafe(48)}"
        charge = Charge(id, payer, self.terms(invoice), commission_per_mille=commission_per_mille)
        self.credit(charge)
        return charge

    def credit(self, charge: Charge) -> None:
        self.charges[charge.id] = charge
        self._record(charge, "source", 1)

    def refund(self, charge: Charge) -> None:
        if charge.refunded:
            raise bad_request("CHARGE_ALREADY_REFUNDED")
        charge.refunded = True
        self._record(charge, "receiver", -1)

    def _record(self, charge: Charge, direction: str, sign: int) -> None:
        partner = {
            "type": "user",
            "transaction_type": "invoice_payment",
            "user": charge.payer.as_user(),
            "invoice_payload": charge.terms["invoice_payload"],
        }
        if charge.commission_per_mille:
            partner["affiliate"] = {
                "affiliate_user": AFFILIATE,
                "commission_per_mille": charge.commission_per_mille,
                **_amount(sign * charge.commission),
            }
        self.nanostars += sign * charge.credited
        entry = {"id": charge.id, **_amount(charge.credited), "date": int(time.time())}
        self.transactions.append(entry | {direction: partner})
