"""The clips of a data set, decoded strictly and on all cores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from cpde_core.parallel import core_count, ordered_map
from cpde_video.decoding.clip import Clip, read_clip
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.sampling import Sampling
from cpde_video.decoding.source import MAX_THREADS, Decoder, VideoError

# Small clips are cheap to hold, and a long queue keeps the other workers busy behind a slow file.
_AHEAD_PER_WORKER = 16


@contextmanager
def reading_clips(
    sources: Sequence[Path], count: int, decoder: Decoder, short_side: int, workers: int | None
) -> Iterator[Iterator[Clip | VideoError]]:
    """Start decoding at once, and give the clips in order, with an error in place of each bad one."""
    decoders = Decoders(workers)
    threads = min(MAX_THREADS, max(1, core_count() // max(1, len(sources))))

    def read(source: Path) -> Clip | VideoError:
        try:
            return decoders.call(
                read_clip, source, Sampling(count, decoder=decoder, threads=threads, is_strict=True), short_side
            )
        except VideoError as error:
            return error

    executor = ThreadPoolExecutor(decoders.size)
    try:
        yield ordered_map(executor, read, sources, _AHEAD_PER_WORKER * decoders.size)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        decoders.close()
