import pytest
from django.db import connection

from bot.models import Attempt, Message
from config.rehearsal.deployment import Deployment


@pytest.fixture
def deployment(transactional_db, postgres, telegram, tmp_path):
    """Real processes on the test's own database, so that the test can use the models.

    Whatever a test puts them through, the token must end up in no log and no row.
    """
    with Deployment(
        tmp_path / "deployment",
        postgres.url(connection.settings_dict["NAME"]),
        TELEGRAM_API_URL=telegram.url,
        TELEGRAM_BOT_TOKEN=telegram.token,
        TELEGRAM_SEND_RATE="200",
        DIBS_LOG_LEVEL="DEBUG",
    ) as processes:
        yield processes
    secret = telegram.token.partition(":")[2]
    for process in processes.processes:
        assert secret not in process.output
    assert secret not in repr([*Attempt.objects.values(), *Message.objects.values()])
