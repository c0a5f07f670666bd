from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from bot.chat import menu
from bot.models import Message
from bot.operators import commands
from bot.operators.login import LoginHandler
from bot.operators.models import OperatorLink
from bot.outbox import kinds

kinds.register(LoginHandler(), Message.Kind.LOGIN)
menu.FURTHER_COMMANDS.append(commands.menus)


@receiver(pre_delete, sender=OperatorLink)
def _take_commands_away(instance: OperatorLink, **signal: Any) -> None:
    if instance.menu and instance.holder:
        menu.follow_choice(instance.holder)
