from bot.claims.texts import cards
from bot.models import Wording
from bot.words import rewording
from tests.config.troubles import trouble


@trouble("text_broken:1")
def an_upgrade_retires_a_placeholder(dibs):
    Wording.objects.create(pk=1, name=cards.WON.name, language="de", forms={"other": "{gone}"})
    Wording.objects.create(pk=2, name="retired.text", language="de", forms={"other": "{gone}"})
    yield "cards.won (de) is broken", "{gone} is not a placeholder here", "reset it"
    rewording.reset(cards.WON, "de", None)
