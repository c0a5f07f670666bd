"""Exporting the webhooks about a person, and erasing what their receivers replied."""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from pools.actions.erasing import TRACES, Trace
from pools.models import Holder
from pools.personal import SECTIONS, Section, by_holder, mentioning
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint


def _replies_about(holder: Holder) -> Iterable[int]:
    """A receiver's error page can name them in its reply to somebody else's event, too."""
    # Naming the endpoints lets the database use its index.
    theirs = Delivery.objects.filter(endpoint__in=Endpoint.objects.all(), event__holder=holder)
    replied_or_may_yet = ~Q(reply="") | Q(seconds=None)
    about_them = Q(delivery__in=theirs) | mentioning(holder, "reply")
    return DeliveryAttempt.objects.filter(replied_or_may_yet, about_them).values_list(
        "pk", flat=True
    )


def _blank_replies(ids: Sequence[int]) -> None:
    # This waits for any worker that is storing a reply and has not seen the erasure.
    list(Endpoint.objects.order_by("pk").select_for_update(no_key=True))
    DeliveryAttempt.objects.filter(pk__in=ids).update(reply="")


SECTIONS["webhook_deliveries"] = Section(
    Delivery, by_holder("event__holder"), extra={"endpoint": "endpoint__name"}
)
SECTIONS["webhook_attempts"] = Section(DeliveryAttempt, by_holder("delivery__event__holder"))
TRACES["webhook reply"] = Trace(_replies_about, _blank_replies)
