"""What `doctor` asks of the beacon."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone

from pools.draws import beacon, quicknet
from pools.models import Pool

# Far more than a round takes to reach a relay, or than a kept clock is out.
MARGIN = timedelta(seconds=15)


def keys_awaited() -> set[str]:
    """Those under which giveaways have yet to get their rounds. A sealed one keeps its own."""
    giveaways = Pool.objects.filter(is_draw=True, called_off_at=None)
    rows = giveaways.values_list("draw__public_key", "draw__signature")
    return {key or settings.DIBS_BEACON_KEY for key, signature in rows if not signature}


def require_beacon(key: str) -> None:
    try:
        beacon.fetch(quicknet.first_round_from(timezone.now() - MARGIN), key)
    except beacon.Unavailable as failures:
        raise CommandError(
            f"No relay gives a valid round, so draws will wait: {failures}. Check this machine's "
            "network and clock, DIBS_BEACON_URL and DIBS_BEACON_KEY."
        ) from None
    with suppress(beacon.Unavailable):
        beacon.fetch(quicknet.first_round_from(timezone.now() + MARGIN), key)
        raise CommandError(
            "This machine's clock is behind the beacon's, so a draw could be sealed with a round "
            "that is known already. Set the clock."
        )
