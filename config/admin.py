from django.contrib import admin
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from config.console.accounts import PAGES

for model, page in PAGES.items():
    admin.site.unregister(model)
    admin.site.register(model, page)

# Their pages would show one operator the secrets of another.
admin.site.unregister([StaticDevice, TOTPDevice])
