from django.urls import path

from bot.api import announcing, broadcasts

urlpatterns = [
    path("pools/<slug:slug>/announce/", announcing.AnnouncePool.as_view()),
    path("lineups/<slug:slug>/announce/", announcing.AnnounceLineup.as_view()),
    path("broadcasts/", broadcasts.Broadcasts.as_view()),
    path("broadcasts/<int:id>/", broadcasts.OneBroadcast.as_view()),
]
