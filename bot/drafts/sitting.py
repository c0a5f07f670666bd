"""A draft together with its operator, as each step and each errand is given it."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import User

from bot import buttondata
from bot.drafts.models import Draft
from bot.operators.models import Preferences
from bot.words.phrases import Phrase
from bot.words.values import Html, Value
from bot.words.voice import Button, Voice, cut
from pools.models import Holder


class Again(Exception):
    """The answer cannot be used. The given step, or else the present one, is asked again."""

    def __init__(self, why: Html | None, step: str = "") -> None:
        self.why, self.step = why, step


@dataclass
class Sitting:
    draft: Draft
    holder: Holder
    user: User

    @property
    def voice(self) -> Voice:
        return Voice.to(self.holder)

    @property
    def chat_id(self) -> int:
        return self.holder.telegram_id or 0

    @property
    def zone_name(self) -> str:
        """Empty if it is not known. UTC is what TIME_ZONE is when nobody has set it."""
        of_the_bot = "" if settings.TIME_ZONE == "UTC" else settings.TIME_ZONE
        return Preferences.of(self.user).time_zone or of_the_bot

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.zone_name or settings.TIME_ZONE)

    def line(self, phrase: Phrase, **values: Value) -> Html:
        local = {n: v.astimezone(self.zone) for n, v in values.items() if isinstance(v, datetime)}
        return self.voice.line(phrase, **values | local)

    def again(self, phrase: Phrase, step: str = "", **values: Value) -> Again:
        return Again(self.line(phrase, **values), step)

    def button(self, label: Phrase | str, deed: str, value: object = None) -> Button:
        text = self.voice.plain(label) if isinstance(label, Phrase) else cut(label, 64)
        return {"text": text, "callback_data": buttondata.draft(self.draft.token, deed, value)}
