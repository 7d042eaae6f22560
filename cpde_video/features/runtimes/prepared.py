"""Graphs that take long to trace, and so are kept in the cache."""

import logging
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress

from filelock import FileLock

from cpde_core.io.cache import Cache, cache_folder

logger = logging.getLogger(__name__)


def prepared(name: str, key: object, prepare: Callable[[], bytes]) -> bytes:
    """What `prepare` gave for this `key`. Of several processes that need it at once, one works and the others wait."""
    cache = Cache(f"runtime-{name}", key)
    if graph := _stored(cache):
        return graph
    # A warning, so that Python callers see it too.
    logger.warning("Preparing %s for the CPU, once. This takes about half a minute.", name)
    with ExitStack() as lock:
        with suppress(OSError):
            lock.enter_context(FileLock(cache_folder() / ".preparing.lock"))
        if not (graph := _stored(cache)):
            graph = prepare()
            # A file that SQLite cannot read would take no update either.
            cache.remove()
            cache.update({"graph": graph, "checksum": _checksum(graph)})
    return graph


def _stored(cache: Cache) -> bytes | None:
    """Damaged weights would still run, and give wrong answers."""
    graph = cache.get("graph")
    return graph if graph and cache.get("checksum") == _checksum(graph) else None


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(4)
