from django.contrib import admin

from config.console.accounts import PAGES

for model, page in PAGES.items():
    admin.site.unregister(model)
    admin.site.register(model, page)
