"""The product's own settings, under an environment that owes nothing to the developer's."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

from config.environment import Environment
from config.rehearsal.deployment import scratch_settings
from config.rehearsal.postgres import USER
from config.rehearsal.processes import LOOPBACK, refusing_port

# At the default, much of a run goes to searching loaded modules for garbage.
gc.set_threshold(50_000)

TEST_DATABASE = os.environ.get("TEST_DATABASE") or "sqlite"
if TEST_DATABASE not in ("sqlite", "postgresql"):
    raise ValueError(f"TEST_DATABASE is {TEST_DATABASE!r}. Use sqlite or postgresql.")
TEST_PGBOUNCER = TEST_DATABASE == "postgresql" and bool(os.environ.get("TEST_PGBOUNCER"))

_data_dir = Path(tempfile.mkdtemp(prefix="dibs-tests-"))
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)

for _name in list(os.environ):
    # Celery reads variables of its own.
    if _name.lower() in Environment.model_fields or _name.startswith("CELERY_"):
        del os.environ[_name]
os.environ.update(scratch_settings(_data_dir))
if TEST_DATABASE == "postgresql":
    # `tests.support.databases` fills in the port, the password and the name.
    os.environ["DATABASE_URL"] = f"postgres://{USER}@{LOOPBACK}:{refusing_port()}/postgres"
    os.environ["DIBS_PGBOUNCER"] = str(TEST_PGBOUNCER)

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test client begins by reading the size of every static file.
WHITENOISE_AUTOREFRESH = True
DATABASES["default"]["FOLLOW_CLOCK"] = False  # noqa: F405
