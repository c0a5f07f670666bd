"""The door, as a pool's page and the list of claims show it."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from pools import scope
from pools.admin.display import link_to
from pools.admin.panels import Panel
from pools.door import attendance, staff
from pools.kit.admin import actor_of
from pools.kit.operations import operation
from pools.models import Claim, Pool

# The pool's page names this many of those who did not come. The list of claims has the rest.
NO_SHOWS_NAMED = 12


class DoorFilter(admin.SimpleListFilter):
    title = "the door"
    parameter_name = "came"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Let in"), ("no", "Granted, not let in")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        conditions = {"yes": attendance.CAME, "no": attendance.NOT_IN}
        chosen = conditions.get(self.value() or "")
        return queryset.filter(chosen) if chosen else queryset


class DoorkeepersForm(forms.Form):
    doorkeepers = forms.ModelMultipleChoiceField(
        User.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="They see this door page, and nothing else. To list someone here, a "
        "superuser adds them under Users, with staff status and the group Door. Operators can "
        "work at every door.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.current = set(staff.doorkeepers_of(self.initial["row"]))
        listed = [user.pk for user in {*self.current, *staff.candidates()}]
        field: Any = self.fields["doorkeepers"]
        field.queryset = User.objects.filter(pk__in=listed).order_by("username")
        self.initial["doorkeepers"] = list(self.current)
        if isinstance(row := self.initial["row"], Pool):
            self.fields["later"] = scope.later_field(row)

    def save(self, actor: str) -> str:
        chosen = set(self.cleaned_data["doorkeepers"])
        staff.change_doorkeepers(self.initial["row"], actor, chosen, self.current - chosen)
        names = ", ".join(sorted(user.username for user in chosen))
        return f"At the door: {names}." if names else "Only operators can work at this door."


class DoorPanel(Panel):
    section, live = "admin/pools/pool/attendance.html", "attendance"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        has_door = pool.is_event or pool.claims.filter(attendance.CAME).exists()
        return (
            {"door": _door_figures(request, pool)} if has_door and not pool.called_off_at else None
        )

    @operation(
        "Choose doorkeepers",
        form=DoorkeepersForm,
        when=lambda pool: pool.is_event and not pool.called_off_at,
    )
    def choose_doorkeepers(self, request: HttpRequest, pool: Pool, form: DoorkeepersForm) -> str:
        done = form.save(actor_of(request))
        return " ".join(
            [
                done,
                *scope.apply(
                    pool, "doorkeepers", actor_of(request), later=form.cleaned_data["later"]
                ),
            ]
        )


def _door_figures(request: HttpRequest, pool: Pool) -> dict[str, Any]:
    is_final = attendance.no_shows_are_known(pool)
    named: list[Claim] = []
    if is_final and request.user.has_perm("pools.view_claim"):
        absent = attendance.not_in(pool).select_related("holder").order_by("pk")
        named = list(absent[: NO_SHOWS_NAMED + 1])
    return {
        "count": attendance.count_of(pool),
        "days": attendance.counts_by_day(pool).items(),
        "is_over": pool.is_over(timezone.now()),
        "is_final": is_final,
        "no_shows": [(link_to(claim.holder), claim.party) for claim in named[:NO_SHOWS_NAMED]],
        "has_more": len(named) > NO_SHOWS_NAMED,
        "keepers": staff.doorkeepers_of(pool),
        "may_open": staff.doors_of(request.user).filter(pk=pool.pk).exists(),
    }
