"""A draw's proof over HTTP. That of a million tickets is 7 MB, and a crowd may ask for it."""

import gzip
import re
import threading
from functools import lru_cache
from hashlib import sha256

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response

from pools.draws import proofs
from pools.models import Pool

KEPT = 8
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?![.0-9]*[1-9]))")
# Those who ask at the same moment wait for one copy, and do not each make their own.
_packing = threading.Lock()


def encoded_head(pool: Pool) -> bytes:
    """Raises Refused before the seal."""
    return msgspec.json.encode(proofs.head_of(pool))


def proof_response(request: HttpRequest, pool: Pool, head: bytes = b"") -> HttpResponseBase:
    """Without a `head` it reads one, and raises Refused before the seal.

    The body is handed over whole. Streamed, it would hold a database connection for as long as
    the slowest reader takes.
    """
    head = head or encoded_head(pool)
    # The head has the digest, which stands for the tickets and their chances.
    etag = f'W/"{sha256(head).hexdigest()}"'
    response = get_conditional_response(request, etag) or _whole(request, pool, head)
    response["ETag"], response["Vary"] = etag, "Accept-Encoding"
    return response


def takes_gzip(request: HttpRequest) -> bool:
    return bool(_TAKES_GZIP.search(request.headers.get("Accept-Encoding", "")))


def _whole(request: HttpRequest, pool: Pool, head: bytes) -> HttpResponse:
    with _packing:
        packed = _packed(pool, head)
    if takes_gzip(request):
        return HttpResponse(packed, "application/json", headers={"Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(packed), "application/json")


@lru_cache(maxsize=KEPT)
def _packed(pool: Pool, head: bytes) -> bytes:
    proof = msgspec.json.decode(head) | proofs.lists_of(pool.draw)
    return gzip.compress(msgspec.json.encode(proof), compresslevel=1)
