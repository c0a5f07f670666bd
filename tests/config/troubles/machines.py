from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import patch

from config.monitoring import health
from pools.kit import clock
from tests.config.troubles import trouble


@trouble("disk_full:data")
def a_disk_fills(settings):
    nearly_full = health.Disk("data", settings.DATA_DIR, 300 * health.MB, 25_000 * health.MB)
    with patch.object(health, "disks", lambda: [nearly_full]):
        yield f"The disk of {settings.DATA_DIR}", "Delete files on it"


@trouble("wrong_clock:worker-2")
def a_clock_is_slow():
    with patch.object(health, "socket", SimpleNamespace(gethostname=lambda: "worker-2")):
        with patch.object(clock, "_correction", timedelta(seconds=30)):
            health.report_clock()
        yield "The clock of worker-2 is 30 s behind", "Switch on network time"
        health.report_clock()
