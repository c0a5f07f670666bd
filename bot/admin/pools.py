"""The panels of a pool's page, in the order of their sections and buttons."""

from django.contrib import admin

from bot.admin.newpool import PoolPages
from bot.links.panels import LinksPanel
from bot.posts.panels import DesignPanel
from bot.posts.sharing import SharePanel
from bot.questions.panels import QuestionsPanel
from bot.sponsors.panels import SponsorsPanel
from pools.admin.figures import FiguresPanel
from pools.approvals.panels import ApplicantsPanel
from pools.codes.panels import CodesPanel
from pools.door.panels import DoorPanel
from pools.draws.panels import DrawPanel
from pools.events.panels import SeriesPanel
from pools.exports.panels import ExportsPanel
from pools.lineups.panels import OptionPanel
from pools.models import Pool
from pools.public.panels import PublicPagePanel
from pools.receipts.panels import ReceiptsPanel

PANELS = [
    FiguresPanel,
    OptionPanel,
    ApplicantsPanel,
    ReceiptsPanel,
    DrawPanel,
    CodesPanel,
    SharePanel,
    PublicPagePanel,
    DesignPanel,
    SponsorsPanel,
    LinksPanel,
    DoorPanel,
    SeriesPanel,
    QuestionsPanel,
    ExportsPanel,
]

admin.site.register(Pool, PoolPages, panel_classes=PANELS)
