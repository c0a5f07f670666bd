from django.urls import path, re_path

from pools.api import copies, guide, holders, operator, personal, views
from pools.approvals import api as approvals
from pools.codes import api as codes
from pools.door import api as door
from pools.draws import api as draws
from pools.events import api as events
from pools.feed import api as feed
from pools.lineups import api as lineups
from pools.links import api as links
from pools.payments import api as payments
from pools.posts import api as designs
from pools.questions import api as answers
from pools.receipts import api as receipts
from pools.webhooks import api as webhooks

app_name = "api"
urlpatterns = [
    path("v1/pools/", views.Pools.as_view()),
    path("v1/pools/<slug:slug>/", views.OnePool.as_view()),
    path("v1/pools/<slug:slug>/codes/", codes.Codes.as_view()),
    path("v1/pools/<slug:slug>/post/", designs.Post.as_view()),
    path("v1/pools/<slug:slug>/post/photo/", designs.PostPhoto.as_view()),
    path("v1/pools/<slug:slug>/ledger/", views.Ledger.as_view()),
    path("v1/pools/<slug:slug>/claims/", views.Claims.as_view()),
    path("v1/pools/<slug:slug>/answers/moves/", answers.MoveAnswers.as_view()),
    path("v1/pools/<slug:slug>/checkins/", door.CheckIns.as_view()),
    path("v1/pools/<slug:slug>/links/", links.Links.as_view()),
    path("v1/links/<int:id>/revoke/", links.Revoke.as_view()),
    path("v1/pools/<slug:slug>/grants/", operator.Grants.as_view()),
    path("v1/pools/<slug:slug>/restock/", codes.Restock.as_view()),
    path("v1/pools/<slug:slug>/call-off/", operator.CallOff.as_view()),
    path("v1/pools/<slug:slug>/calendar/", events.Calendar.as_view()),
    path("v1/pools/<slug:slug>/series/", events.OneSeries.as_view()),
    path("v1/pools/<slug:slug>/series/skips/", events.Skips.as_view()),
    path("v1/pools/<slug:slug>/series/pattern/", events.Pattern.as_view()),
    path("v1/pools/<slug:slug>/draw/", draws.OneDraw.as_view()),
    path("v1/pools/<slug:slug>/draw/resume/", draws.Resume.as_view()),
    path("v1/pools/<slug:slug>/draw/winners/", draws.Winners.as_view()),
    path("v1/pools/<slug:slug>/draw/proof/", draws.Proof.as_view()),
    path("v1/lineups/", lineups.Lineups.as_view()),
    path("v1/lineups/<slug:slug>/", lineups.OneLineup.as_view()),
    path("v1/lineups/<slug:slug>/checkins/", lineups.LineupCheckIns.as_view()),
    path("v1/holders/<str:holder>/", holders.OneHolder.as_view()),
    path("v1/holders/<path:holder>/export/", personal.PersonExport.as_view()),
    path("v1/holders/<path:holder>/claims/", holders.HolderClaims.as_view()),
    path("v1/holders/<path:holder>/ban/", holders.Ban.as_view()),
    path("v1/holders/<path:holder>/unban/", holders.Unban.as_view()),
    path("v1/pools/<slug:slug>/copy/", copies.Copy.as_view()),
    path("v1/erasures/", operator.Erasures.as_view()),
    path("v1/actions/<int:id>/", operator.OneAction.as_view()),
    path("v1/claims/<int:id>/", views.OneClaim.as_view()),
    path("v1/claims/<int:id>/answers/", answers.ClaimAnswers.as_view()),
    path("v1/claims/<int:id>/checkin/", door.OneCheckIn.as_view()),
    path("v1/claims/<int:id>/release/", views.Release.as_view()),
    path("v1/claims/<int:id>/switch/", lineups.Switch.as_view()),
    path("v1/claims/<int:id>/approve/", approvals.Approve.as_view()),
    path("v1/claims/<int:id>/decline/", approvals.Decline.as_view()),
    path("v1/claims/<int:id>/allow-again/", approvals.AllowAgain.as_view()),
    path("v1/claims/<int:id>/confirm/", receipts.Confirm.as_view()),
    path("v1/pools/<slug:slug>/receipts/", receipts.Receipts.as_view()),
    path("v1/pools/<slug:slug>/receipts/<int:id>/repaid/", receipts.Repaid.as_view()),
    path("v1/payments/", payments.Payments.as_view()),
    path("v1/payments/<int:id>/", payments.OnePayment.as_view()),
    path("v1/payments/<int:id>/refund/", payments.Refund.as_view()),
    path("v1/events/", feed.Events.as_view()),
    path("v1/endpoints/", webhooks.Endpoints.as_view()),
    path("v1/endpoints/<int:id>/", webhooks.OneEndpoint.as_view()),
    path("v1/endpoints/<int:id>/rotate/", webhooks.Rotate.as_view()),
    path("v1/endpoints/<int:id>/test/", webhooks.SendTest.as_view()),
    path("v1/endpoints/<int:id>/replay/", webhooks.Replay.as_view()),
    path("v1/endpoints/<int:id>/deliveries/", webhooks.Deliveries.as_view()),
    path("v1/deliveries/<int:id>/", webhooks.OneDelivery.as_view()),
    path("schema/", guide.Schema.as_view(), name="schema"),
    path("docs/", guide.Browser.as_view(), name="docs"),
    # Also keeps Django from redirecting a route without its slash, which would turn a POST to GET.
    re_path("", guide.UnknownRoute.as_view()),
]
