"""Bodies that come in chunks. Django reads one that has no Content-Length as empty."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

# What is longer waits in a file.
IN_MEMORY_BYTES = 2**20
READ_BYTES = 2**16


def is_chunked(environ: dict[str, Any]) -> bool:
    """And the server says where the body ends. Otherwise the API asks for a length."""
    return "HTTP_TRANSFER_ENCODING" in environ and bool(environ.get("wsgi.input_terminated"))


@contextmanager
def measured(environ: dict[str, Any], limit: int) -> Iterator[dict[str, Any]]:
    """The same request with a length. Reading stops just past `limit`, for the view to refuse."""
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
        while body.tell() <= limit and (piece := environ["wsgi.input"].read(READ_BYTES)):
            body.write(piece)
        whole = {**environ, "CONTENT_LENGTH": str(body.tell()), "wsgi.input": body}
        del whole["HTTP_TRANSFER_ENCODING"]
        body.seek(0)
        yield whole
