"""Exporting and erasing a person's answers."""

from pools.actions.erasing import AT_ONCE
from pools.personal import SECTIONS, Section, by_holder
from pools.questions.models import Answer

SECTIONS["answers"] = Section(Answer, by_holder("claim__holder"), without=("photo",))
AT_ONCE.append(lambda holder: Answer.objects.filter(claim__holder=holder).delete())
