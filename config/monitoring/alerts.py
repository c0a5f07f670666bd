"""One email for each warning, when it begins."""

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from config.models import Alert
from config.monitoring.figures import read_figures
from config.monitoring.warnings import Concern, find_warnings
from pools.kit import jobs

# A worker that has just started may not have beaten yet, and a mail server that is back has not
# yet cleared this job's own error.
DISPROVED_BY_A_MAIL = ("no_worker", "chore_failing:alerts")


@jobs.chore("alerts", every=60)
def mail_new_warnings() -> None:
    """A mail is recorded once it has left, so one that raises is tried again on the next run."""
    if not settings.MAIL_ALERTS:
        return
    current = {w.key: w for w in find_warnings(read_figures()) if w.key not in DISPROVED_BY_A_MAIL}
    Alert.objects.exclude(key__in=current).delete()
    mailed = set(Alert.objects.values_list("key", flat=True))
    for key, warning in current.items():
        if key not in mailed:
            _mail(warning)
            Alert.objects.get_or_create(key=key)


def _mail(warning: Concern) -> None:
    context = {"warning": warning, "origin": settings.PUBLIC_URL}
    # A chat's title may hold a line break, which a header may not.
    subject = " ".join(f"Dibs: {warning.title}".split())
    send_mail(subject, render_to_string("mail/warning.txt", context), None, [settings.ALERT_EMAIL])
