"""The invoice for a hold."""

from bot.words.phrases import Form, Phrase

TITLE = Phrase("payments.title", "{title}", Form.INVOICE_TITLE)
INVOICE = Phrase(
    "payments.invoice",
    "A slot is held for you for {duration}. By paying you accept the /terms. {description}",
    Form.INVOICE,
    also=("title",),
)
INVOICE_UNTIL = Phrase(
    "payments.invoice_until",
    "A slot is held for you until {time}. By paying you accept the /terms. {description}",
    Form.INVOICE,
    also=("title",),
)
