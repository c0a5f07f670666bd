"""/language: a person's own choice, which beats their app's."""

from django.conf import settings

from bot.claims.tidying import tidy_pressed
from bot.turns import Response, Turn
from bot.words.texts import chat
from pools.languages import spoken_language
from pools.models import Holder

FOLLOW_THE_APP = "auto"


def choose(turn: Turn) -> Response:
    """By a button, or as `/language de`."""
    wanted = turn.request.slug
    names = {name.lower(): code for code, name in settings.LANGUAGES}
    language = spoken_language(wanted) or names.get(wanted, "")
    if not language and wanted != FOLLOW_THE_APP:
        return _ask(turn)
    turn.holder.language = language
    Holder.objects.filter(pk=turn.holder.pk).update(language=language)
    tidy_pressed(turn.request)
    phrase = chat.LANGUAGE_SET if language else chat.LANGUAGE_FOLLOWS_APP
    response = turn.note(f"language: {language or FOLLOW_THE_APP}", phrase)
    if turn.request.is_press and turn.request.is_private:
        response.replies = [turn.reply(turn.voice.message(phrase).params())]
    return response


def _ask(turn: Turn) -> Response:
    if turn.request.is_press:
        return turn.say("language: unknown", chat.WHICH_LANGUAGE)
    # Each language under its own name, so that someone who cannot read this one finds theirs.
    buttons = [
        {"text": name, "callback_data": f"language:{code}"} for code, name in settings.LANGUAGES
    ]
    buttons.append(turn.voice.button(chat.APP_LANGUAGE_BUTTON, f"language:{FOLLOW_THE_APP}"))
    question = turn.voice.message(chat.WHICH_LANGUAGE, buttons)
    return Response("language: which?", [turn.reply(question.params())])
