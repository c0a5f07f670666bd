from django.db import models
from django.utils import timezone


class Alert(models.Model):
    """A warning that the operator has been mailed about. The row goes when the warning does."""

    key = models.CharField(max_length=100, primary_key=True)
    mailed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key


class Fingerprint(models.Model):
    """A digest of one of the deployment's secrets, by which its processes find that they agree."""

    setting = models.CharField(max_length=40, primary_key=True)
    digest = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.setting
