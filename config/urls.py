from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from bot.draws.views import draw_page, draw_proof
from bot.inbox.webhook import webhook
from bot.public import views as public
from bot.sponsors.views import sponsor_page
from bot.subscribers.api import Subscribers
from config.monitoring.health import healthz
from config.monitoring.metrics import metrics

urlpatterns = [
    path("telegram/webhook/", webhook, name="webhook"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("p/<slug:slug>/", public.page, name="public-page"),
    path("p/<slug:slug>/calendar.ics", public.calendar, name="public-calendar"),
    path("p/<slug:slug>/photo.jpg", public.photo, name="public-photo"),
    path("sponsors/<slug:token>/", sponsor_page, name="sponsor"),
    path("draws/<slug:slug>/", draw_page, name="draw"),
    path("draws/<slug:slug>/proof.json", draw_proof, name="draw-proof"),
    path("api/v1/subscribers/", Subscribers.as_view()),
    path("api/v1/", include("bot.api.urls")),
    path("api/", include("pools.api.urls")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
handler404 = "bot.public.pages.not_found"
handler500 = "config.web.outage.server_error"
