"""The steps that ask for a time, and the one that asks for the zone in which times are meant."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from bot.drafts import texts as words
from bot.drafts import times, zones
from bot.drafts.models import Draft
from bot.drafts.sitting import Again, Sitting
from bot.drafts.steps.base import ANSWER, Question, Step
from bot.operators.models import Preferences
from bot.telegram.markup import Medium
from bot.telegram.updates import Message
from bot.words.phrases import Phrase
from bot.words.values import as_html
from pools.errors import Refused
from pools.events.times import instant
from pools.fields import DROP, GIVEAWAY
from pools.kit.localtime import on_wall_clock, zone_names

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


class Time(Step):
    # The lengths of time from now that it offers as buttons. One that has none needs an hour.
    usual: tuple[timedelta, ...] = ()

    def question(self, draft: Draft) -> Phrase:
        raise NotImplementedError

    def without(self, draft: Draft) -> Phrase | None:
        """The label of a button that gives no time, if the pool can do without."""
        return None

    def ask(self, sitting: Sitting) -> Question:
        draft, voice = sitting.draft, sitting.voice
        if doubtful := draft.notes.get("readings"):
            moments = (datetime.fromtimestamp(at, sitting.zone) for at in doubtful)
            buttons = [
                sitting.button(
                    voice.plain(words.TIME_BUTTON, time=at), ANSWER, f"{at.timestamp():.0f}"
                )
                for at in moments
            ]
            return Question([sitting.line(words.WHICH_TIME)], buttons)
        lines = [sitting.line(self.question(draft)), sitting.line(words.HOW_TO_TYPE_A_TIME)]
        lines += [sitting.line(words.IN_ZONE, zone=zone)] if (zone := sitting.zone_name) else []
        buttons = [
            Medium(sitting.button(as_html(lapse, voice.language), ANSWER, f"+{lapse // MINUTE}"))
            for lapse in self.usual
        ]
        none = [sitting.button(label, ANSWER)] if (label := self.without(draft)) else []
        return Question(lines, [*buttons, *none])

    def hear(self, sitting: Sitting, message: Message) -> bool:
        return self.read(sitting, message.text, datetime.fromtimestamp(message.date, UTC))

    def read(self, sitting: Sitting, text: str, written_at: datetime) -> bool:
        how = (text, sitting.voice.language, sitting.zone, written_at)
        try:
            if self.usual and (moment := times.from_now(*how)):
                return self._take(sitting, moment)
            readings = times.readings(*how)
        except Refused:
            raise sitting.again(words.CLOCKS_CHANGE) from None
        if not readings:
            raise sitting.again(words.NOT_A_TIME)
        if not sitting.zone_name:
            sitting.draft.notes["typed"] = [self.name, text, written_at.isoformat()]
            raise Again(None, Zone.name)
        if len(ahead := [at for at in readings if at > timezone.now()]) > 1:
            sitting.draft.notes["readings"] = [at.timestamp() for at in ahead]
            return False
        return self._take(sitting, (ahead or readings)[0], on_the_clock=True)

    def press(self, sitting: Sitting, value: str) -> bool:
        if value.isdecimal():
            return self._take(sitting, datetime.fromtimestamp(int(value), UTC), on_the_clock=True)
        if value[1:].isdecimal():
            return self._take(sitting, timezone.now() + int(value) * MINUTE)
        sitting.draft.settings.pop(self.name, None)
        return bool(self.without(sitting.draft))

    def _take(self, sitting: Sitting, moment: datetime, *, on_the_clock: bool = False) -> bool:
        sitting.draft.notes.pop("readings", None)
        if moment <= timezone.now():
            raise sitting.again(words.TIME_PASSED, time=moment)
        sitting.draft.notes.setdefault("on_the_clock", {})[self.name] = on_the_clock
        # The post shows whole minutes.
        moment += timedelta(seconds=-moment.timestamp() % 60)
        sitting.draft.settings[self.name] = (
            moment.astimezone(UTC).replace(microsecond=0).isoformat()
        )
        return True


class Start(Time):
    name, label = "starts_at", words.START_LABEL

    def question(self, draft: Draft) -> Phrase:
        return words.ASK_START


class Close(Time):
    name, label, usual = "closes_at", words.CLOSE_LABEL, (DAY, 3 * DAY, 7 * DAY)

    def applies_to(self, draft: Draft) -> bool:
        return draft.kind in (GIVEAWAY, DROP)

    def is_needed(self, draft: Draft) -> bool:
        return draft.kind == GIVEAWAY

    def question(self, draft: Draft) -> Phrase:
        return words.ASK_DRAW if draft.kind == GIVEAWAY else words.ASK_CLOSE

    def without(self, draft: Draft) -> Phrase | None:
        return None if draft.kind == GIVEAWAY else words.NONE_BUTTON


class Opening(Time):
    name, label, usual = "opens_at", words.LATER_BUTTON, (HOUR, 3 * HOUR, DAY)

    def is_needed(self, draft: Draft) -> bool:
        return False

    def question(self, draft: Draft) -> Phrase:
        return words.ASK_OPENING

    def without(self, draft: Draft) -> Phrase | None:
        return words.AT_ONCE_BUTTON


class Zone(Step):
    name, label = "time_zone", words.ZONE_LABEL

    def is_needed(self, draft: Draft) -> bool:
        return False

    def ask(self, sitting: Sitting) -> Question:
        offered, language = sitting.draft.notes.get("zones", []), sitting.voice.language
        buttons = [Medium(sitting.button(zones.city_of(z, language), ANSWER, z)) for z in offered]
        return Question([sitting.line(words.WHICH_ZONE if offered else words.ASK_ZONE)], [*buttons])

    def hear(self, sitting: Sitting, message: Message) -> bool:
        written_at = datetime.fromtimestamp(message.date, UTC)
        found = zones.zones_meant_by(message.text, sitting.voice.language, written_at)
        sitting.draft.notes["zones"] = found
        if not found:
            raise sitting.again(words.NOT_A_ZONE)
        return len(found) == 1 and self.press(sitting, found[0])

    def press(self, sitting: Sitting, value: str) -> bool:
        draft = sitting.draft
        if value not in zone_names():
            return super().press(sitting, value)
        # An hour that they typed is the same hour in the new zone.
        for name, on_the_clock in draft.notes.get("on_the_clock", {}).items():
            if on_the_clock and (at := draft.time(name)):
                wall = on_wall_clock(at, sitting.zone)
                draft.settings[name] = instant(wall, ZoneInfo(value)).isoformat()
        Preferences.objects.update_or_create(user=sitting.user, defaults={"time_zone": value})
        if not (typed := draft.notes.pop("typed", None)):
            return True
        # The time that led to this question now gets its answer.
        step = next(each() for each in (Start, Close, Opening) if each.name == typed[0])
        draft.step = step.name
        return step.read(sitting, typed[1], datetime.fromisoformat(typed[2]))
