from django.urls import path, re_path

from pools.api import (
    answers,
    designs,
    door,
    draws,
    events,
    guide,
    holders,
    operator,
    personal,
    views,
)

app_name = "api"
urlpatterns = [
    path("v1/pools/", views.Pools.as_view()),
    path("v1/pools/<slug:slug>/", views.OnePool.as_view()),
    path("v1/pools/<slug:slug>/codes/", views.Codes.as_view()),
    path("v1/pools/<slug:slug>/post/", designs.Post.as_view()),
    path("v1/pools/<slug:slug>/post/photo/", designs.PostPhoto.as_view()),
    path("v1/pools/<slug:slug>/ledger/", views.Ledger.as_view()),
    path("v1/pools/<slug:slug>/claims/", views.Claims.as_view()),
    path("v1/pools/<slug:slug>/answers/moves/", answers.MoveAnswers.as_view()),
    path("v1/pools/<slug:slug>/checkins/", door.CheckIns.as_view()),
    path("v1/pools/<slug:slug>/grants/", operator.Grants.as_view()),
    path("v1/pools/<slug:slug>/restock/", operator.Restock.as_view()),
    path("v1/pools/<slug:slug>/call-off/", operator.CallOff.as_view()),
    path("v1/pools/<slug:slug>/calendar/", events.Calendar.as_view()),
    path("v1/pools/<slug:slug>/series/", events.OneSeries.as_view()),
    path("v1/pools/<slug:slug>/series/skips/", events.Skips.as_view()),
    path("v1/pools/<slug:slug>/series/pattern/", events.Pattern.as_view()),
    path("v1/pools/<slug:slug>/draw/", draws.OneDraw.as_view()),
    path("v1/pools/<slug:slug>/draw/winners/", draws.Winners.as_view()),
    path("v1/pools/<slug:slug>/draw/proof/", draws.Proof.as_view()),
    path("v1/holders/<str:holder>/", holders.OneHolder.as_view()),
    path("v1/holders/<path:holder>/export/", personal.PersonExport.as_view()),
    path("v1/erasures/", operator.Erasures.as_view()),
    path("v1/actions/<int:id>/", operator.OneAction.as_view()),
    path("v1/claims/<int:id>/", views.OneClaim.as_view()),
    path("v1/claims/<int:id>/answers/", answers.ClaimAnswers.as_view()),
    path("v1/claims/<int:id>/checkin/", door.OneCheckIn.as_view()),
    path("v1/claims/<int:id>/release/", views.Release.as_view()),
    path("schema/", guide.Schema.as_view(), name="schema"),
    path("docs/", guide.Browser.as_view(), name="docs"),
    # Also keeps Django from redirecting a route without its slash, which would turn a POST to GET.
    re_path("", guide.UnknownRoute.as_view()),
]
