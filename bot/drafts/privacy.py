from datetime import timedelta

from django.utils import timezone

from bot import retention
from bot.drafts.models import Draft
from pools.actions.erasing import AT_ONCE
from pools.personal import SECTIONS, Section, by_holder

# A draft can hold codes, so one that was forgotten does not stay for ever.
KEPT_FOR = timedelta(days=30)

SECTIONS["draft"] = Section(Draft, by_holder(), without=("codes", "errands", "token", "step_token"))
AT_ONCE.append(lambda holder: Draft.objects.filter(holder=holder).delete())
retention.also_prune(
    "drafts", lambda _: Draft.objects.filter(changed_at__lt=timezone.now() - KEPT_FOR)
)
