"""Many clips at once, on all cores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

from cpde_core.parallel import core_count, ordered_map
from cpde_video.decoding.clip import SHORT_SIDE, Clip, read_clip
from cpde_video.decoding.source import Decoder, VideoError, VideoRange
from cpde_video.decoding.worker import Worker

# Small clips are cheap to hold, and a long queue keeps the other workers busy behind a slow file.
_AHEAD_PER_WORKER = 16


@contextmanager
def reading_clips(
    sources: Sequence[Path | VideoRange],
    count: int,
    decoder: Decoder = "av",
    short_side: int = SHORT_SIDE,
    workers: int | None = None,
) -> Iterator[Iterator[Clip | VideoError]]:
    """Start decoding at once, and give the clips in order, with an error in place of each bad one."""
    crew = [Worker() for _ in range(min(len(sources), workers or core_count()))]
    threads = min(4, max(1, core_count() // max(1, len(sources))))
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in crew:
        idle.put(worker)

    def read(source: Path | VideoRange) -> Clip | VideoError:
        worker = idle.get()
        try:
            return worker.call(read_clip, source, count, decoder, short_side, threads)
        except VideoError as error:
            return error
        finally:
            idle.put(worker)

    executor = ThreadPoolExecutor(max(1, len(crew)))
    try:
        yield ordered_map(executor, read, sources, _AHEAD_PER_WORKER * len(crew))
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for worker in crew:
            worker.stop()
