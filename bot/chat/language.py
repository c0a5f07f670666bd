"""/language: a person's own choice, which beats their app's."""

from django.conf import settings

from bot import buttondata, queries
from bot.chat import texts
from bot.claims.tidying import tidy_pressed
from bot.turns import Response, Turn
from pools.languages import spoken_language
from pools.speaking import choose_language

FOLLOW_THE_APP = "auto"
# In place of a pool's id, in the mark of a person's newest /language.
NO_POOL = 0


def choose(turn: Turn) -> Response:
    """By a button, or as `/language de`."""
    wanted = turn.request.slug
    names = {name.lower(): code for code, name in settings.LANGUAGES}
    language = spoken_language(wanted) or names.get(wanted, "")
    if not language and wanted != FOLLOW_THE_APP:
        return _ask(turn)
    if _is_overtaken(turn):
        return Response("older than a later /language", ignored=True)
    choose_language(turn.holder, language)
    tidy_pressed(turn.request)
    phrase = texts.LANGUAGE_SET if language else texts.LANGUAGE_FOLLOWS_APP
    response = turn.note(f"language: {language or FOLLOW_THE_APP}", phrase)
    if turn.request.is_press and turn.request.is_private:
        response.replies = [turn.reply(turn.voice.message(phrase).params())]
    return response


def _is_overtaken(turn: Turn) -> bool:
    """A press carries no time, and always counts."""
    if (asked := turn.request).is_press or not asked.chat:
        return False
    mark = queries.Mark(turn.holder.pk, NO_POOL, asked.date, asked.chat.id, asked.message_id)
    return not queries.keep_newer_marks([mark])


def _ask(turn: Turn) -> Response:
    if turn.request.is_press:
        return turn.say("language: unknown", texts.WHICH_LANGUAGE)
    # Each language under its own name, so that someone who cannot read this one finds theirs.
    buttons = [
        {"text": name, "callback_data": buttondata.language(code)}
        for code, name in settings.LANGUAGES
    ]
    buttons.append(
        turn.voice.button(texts.APP_LANGUAGE_BUTTON, buttondata.language(FOLLOW_THE_APP))
    )
    question = turn.voice.message(texts.WHICH_LANGUAGE, buttons)
    return Response("language: which?", [turn.reply(question.params())])
