from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from pools import languages, validators
from pools.models.pools import MAX_CAPACITY, Pool

MAX_LIMIT = 100


class Lineup(models.Model):
    """Drops or events, its options, among which people choose. Change it by `pools.lineups`."""

    slug = models.CharField(
        "short name",
        max_length=48,
        unique=True,
        validators=[validators.validate_slug],
        help_text="For links and commands: a-z, 0-9, _ and -.",
    )
    title = models.CharField(max_length=100)
    description = models.TextField(max_length=1000, blank=True)
    translations = models.JSONField(
        default=dict, blank=True, validators=[languages.validate_translations]
    )
    listed = models.BooleanField(
        default=True, help_text="Shown by /pools. Otherwise people need its link."
    )
    limit = models.PositiveSmallIntegerField(
        "limit for each person",
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_LIMIT)],
        help_text="In how many options one person can have a slot, a hold or an offer.",
    )
    weekly = models.BooleanField(
        "the limit is for each week",
        default=False,
        help_text="It then counts the events that start from one Monday to the next.",
    )
    capacity = models.PositiveIntegerField(
        "shared capacity",
        null=True,
        blank=True,
        validators=[MaxValueValidator(MAX_CAPACITY)],
        help_text="How many seats all options have together. Empty leaves it to each option.",
    )
    remaining = models.PositiveIntegerField(null=True, editable=False)
    # At most one of these: where a person needs a slot before they can have one here.
    needs_pool = models.ForeignKey(
        Pool, models.PROTECT, null=True, blank=True, related_name="needed_by"
    )
    needs_lineup = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="needed_by"
    )
    # The id of the lineup whose row is the lock of all that need each other. See `pools.locks`.
    family = models.BigIntegerField(null=True, editable=False)
    # When its rules or its options last changed. Earlier claims may break the rules, and stay.
    ruled_at = models.DateTimeField(default=timezone.now, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="lineup_remaining_within_capacity", condition=Q(remaining__lte=F("capacity"))
            ),
            models.CheckConstraint(
                name="lineup_needs_one_thing", condition=Q(needs_pool=None) | Q(needs_lineup=None)
            ),
        ]

    def __str__(self) -> str:
        return self.title if self.title == self.slug else f"{self.title} ({self.slug})"

    @property
    def needs(self) -> "Pool | Lineup | None":
        return self.needs_pool or self.needs_lineup

    def in_language(self, field: str, language: str) -> str:
        """The title or the description."""
        return str(self.translations.get(language, {}).get(field) or getattr(self, field))
