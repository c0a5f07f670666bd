from bot.operators.models import OperatorLink
from pools.actions.erasing import AT_ONCE
from pools.personal import SECTIONS, Section, by_holder

SECTIONS["operator_links"] = Section(
    OperatorLink, by_holder(), without=("code_digest", "password_digest")
)
AT_ONCE.append(lambda holder: OperatorLink.objects.filter(holder=holder).delete())
