"""The words around a list of who is coming."""

from bot.words.phrases import Form, Phrase

COMING = Phrase("guests.coming", "Who is coming ({count}):", Form.LINE)
WINNERS = Phrase("guests.winners", "Winners ({count}):", Form.LINE)
NOBODY_YET = Phrase("guests.nobody_yet", "Whoever signs up is listed here by name.", Form.LINE)
MORE = Phrase("guests.more", "…and {count} more", Form.LINE, plural="…and {count} more")
NOBODY = Phrase("guests.nobody", "Nobody has a slot in <b>{title}</b>.", Form.ANSWER)
