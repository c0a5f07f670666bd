"""Running the manual's commands as they are printed."""

import re
import subprocess
import sys

from django.conf import settings

from config.rehearsal.postgres import find_binaries


def printed(page, heading):
    """The lines of the first shell block under a heading."""
    section = (settings.BASE_DIR / "docs" / page).read_text().split(f"\n## {heading}\n")[1]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]


def follow(deployment, page, heading, **env):
    script = f'dibs() {{ "$PYTHON" -m config "$@"; }}\n{printed(page, heading)}'
    path = f"{find_binaries()}:{deployment.env['PATH']}"
    result = subprocess.run(
        ["bash", "-euc", script],
        env={**deployment.env, "PYTHON": sys.executable, "PATH": path, **env},
        cwd=deployment.folder,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
