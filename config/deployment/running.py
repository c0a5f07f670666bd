"""Starting and ending the long-running commands."""

import os
import signal
import sys
import threading
import time

from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from config.deployment.agreement import join_deployment


def require_migrations() -> None:
    migrations = MigrationExecutor(connection)
    if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
        raise CommandError("The database is not up to date. Run the `migrate` command.")


def require_ready_database() -> None:
    require_migrations()
    join_deployment()


def exit_unless_ready() -> None:
    """For Celery's signals, which log an exception and start all the same."""
    try:
        require_ready_database()
    except CommandError as error:
        sys.exit(str(error))
    except DatabaseError as error:
        sys.exit(f"Database error: {str(error).splitlines()[0]}. Run `dibs doctor`.")
    disconnect()


def disconnect() -> None:
    """Forked workers must not share this process's connections."""
    connection.close()
    getattr(connection, "close_pool", lambda: None)()


def end_with_parent() -> None:
    """A child whose parent was killed would otherwise keep the port for ever."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
