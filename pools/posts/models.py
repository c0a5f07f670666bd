"""How a pool's post looks. None of it is in the pool's row, which every batch of claims reads."""

from django.db import models
from django.utils import timezone

from pools.models.pools import Pool


class Photo(models.Model):
    """A JPEG, ready to post. It never changes, and any number of pools can share it."""

    # The SHA-256 of its content, in hex.
    digest = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    stored_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Photo of {self.width} by {self.height} pixels"


class PostDesign(models.Model):
    """Change it through `pools.posts.designs`. A pool without one has the plain post."""

    pool = models.OneToOneField(Pool, models.CASCADE, primary_key=True, related_name="+")
    photo = models.ForeignKey(Photo, models.PROTECT, null=True, blank=True, related_name="designs")
    text = models.TextField(
        max_length=10_000,
        blank=True,
        help_text="In Telegram's HTML. It stands in the post in place of the pool's description.",
    )
    button = models.CharField(
        "button's label",
        max_length=64,
        blank=True,
        help_text="In place of Claim or Enter. A full or closed pool keeps the usual label.",
    )
    no_buttons = models.BooleanField(
        "link alone, with no buttons",
        default=False,
        db_default=False,
        help_text="Telegram hides the comments under a channel's post that has buttons. With the "
        "link alone they stay, and people claim by opening the bot.",
    )
    lists_guests = models.BooleanField(
        "list who is coming",
        default=False,
        db_default=False,
        help_text="In groups, the post names those who have a slot. In a channel it never does.",
    )

    def __str__(self) -> str:
        return f"Post of pool {self.pool_id}"
