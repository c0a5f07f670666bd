"""Exporting and erasing the links that a person came by."""

from pools.actions.erasing import AT_ONCE
from pools.api.privacy import answers_with, blank_answers
from pools.links.models import PersonalLink
from pools.models import Holder
from pools.personal import SECTIONS, Section, by_holder


def forget_links(holder: Holder) -> None:
    """Their personal links stay used, so that nobody else can claim by them."""
    # When a link was issued it had no holder yet, so that answer is found by its ref.
    for slug, ref in holder.links.exclude(ref="").values_list("pool__slug", "ref"):
        blank_answers(answers_with(pool=slug, ref=ref))
    holder.links.update(source="", ref="")


SECTIONS["personal_links"] = Section(PersonalLink, by_holder(), without=("token",))
AT_ONCE.append(forget_links)
