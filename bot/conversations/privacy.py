from django.conf import settings
from django.utils import timezone

from bot import retention
from bot.conversations.models import Remark
from pools.actions.erasing import AT_ONCE
from pools.personal import SECTIONS, Section, by_holder

SECTIONS["conversation"] = Section(Remark, by_holder(), without=("author", "source"))
AT_ONCE.append(lambda holder: Remark.of(holder).delete())
retention.also_prune(
    "messages", lambda _: Remark.objects.filter(at__lt=timezone.now() - settings.KEEP_MESSAGES)
)
