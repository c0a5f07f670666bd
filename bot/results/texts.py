from bot.words.phrases import Form, Phrase

DRAWN = Phrase("results.drawn", "<b>{title}</b> has been drawn.", Form.ENTRY)
SEE_THE_POST = Phrase(
    "results.see_the_post",
    "If a prize passes to another ticket, the first post shows that.",
    Form.LINE,
)
