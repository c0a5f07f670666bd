from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from bot.inbox.webhook import webhook
from config.monitoring.health import healthz
from config.monitoring.metrics import metrics

urlpatterns = [
    path("telegram/webhook/", webhook, name="webhook"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/", include("pools.api.urls")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
