from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from config.console.accounts import PAGES
from config.models import RestoreStep
from pools.kit.admin import ReadOnlyAdmin, badge
from pools.kit.operations import Outcome, operation

for model, page in PAGES.items():
    admin.site.unregister(model)
    admin.site.register(model, page)

# Their pages would show one operator the secrets of another.
admin.site.unregister([StaticDevice, TOTPDevice])


@admin.register(RestoreStep)
class RestoreStepAdmin(ReadOnlyAdmin[RestoreStep]):
    section = "Records"
    list_display = ["text", "status"]
    fields = ["text", "status"]
    ordering = ["pk"]

    def status(self, step: RestoreStep) -> str:
        return badge("done") if step.done_at else badge("waiting", "To do")

    @operation("Mark as done", when=lambda step: not step.done_at, bulk=True)
    def mark_done(self, request: HttpRequest, step: RestoreStep) -> Outcome:
        RestoreStep.objects.filter(pk=step.pk, done_at=None).update(done_at=timezone.now())
        return Outcome("The step is marked as done.", leads_to=self.url("changelist"))
