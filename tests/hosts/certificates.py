import subprocess

import pytest

from config.rehearsal.processes import LOOPBACK
from tests.support.servers import require


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """With its key, and signed by nobody."""
    file = tmp_path_factory.mktemp("relay") / "relay.pem"
    command = (
        "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=relay "
        f"-addext subjectAltName=IP:{LOOPBACK} -keyout - -out -"
    )
    openssl = require("openssl", "apt install openssl")
    file.write_bytes(
        subprocess.check_output([openssl, *command.split()], stderr=subprocess.DEVNULL)
    )
    return file
