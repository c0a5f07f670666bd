"""A receipt outlasts an erasure, as a payment does: its reference is what makes it count once."""

from pools.personal import SECTIONS, Section, by_holder
from pools.receipts.models import Receipt

SECTIONS["receipts"] = Section(Receipt, by_holder())
