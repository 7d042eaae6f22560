"""`Cluster`: `scan_each` on the workers of a Dask scheduler."""

import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cpde_core.errors import CpdeError
from cpde_video.cluster import tasks
from cpde_video.cluster.connection import connect
from cpde_video.decoding.source import VideoError, VideoRange
from cpde_video.footage.scored import ScoredVideo, timelines_of
from cpde_video.footage.settings import SCAN_THRESHOLD, check_scan
from cpde_video.footage.videos import Video, path_of, videos_in
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.reporting.timeline import Timeline

if TYPE_CHECKING:
    from distributed import Client, Future

logger = logging.getLogger(__name__)


class Cluster:
    """Its scans give what the recogniser's own give, in the same order. Workers must see the videos at the same paths.

    Args:
        scheduler: An address, a scheduler's file, or a Dask `Client`, which `close` then leaves open.
        device: On which the workers run the model.
    """

    def __init__(self, scheduler: "str | PathLike[str] | Client", device: str = "auto") -> None:
        self._client = connect(scheduler) if isinstance(scheduler, str | PathLike) else scheduler
        self._owns_client, self._device = self._client is not scheduler, device

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. The scheduler and its workers go on."""
        if self._owns_client:
            self._client.close()

    def scan_each(
        self,
        recognizer: ActionRecognizer,
        videos: Video | Iterable[Video],
        threshold: float = SCAN_THRESHOLD,
        window_seconds: float | None = None,
        *,
        shortest_seconds: float = 0,
        bridge_seconds: float = 0,
    ) -> Iterator[Timeline | VideoError]:
        """See `ActionRecognizer.scan_each`."""
        check_scan(threshold, window_seconds, shortest_seconds, bridge_seconds)
        results = self.score_each(recognizer, videos, window_seconds)
        return timelines_of(results, threshold, shortest_seconds, bridge_seconds)

    def score_each(
        self, recognizer: ActionRecognizer, videos: Video | Iterable[Video], window_seconds: float | None = None
    ) -> Iterator[ScoredVideo | VideoError]:
        """See `ActionRecognizer.score_each`. What is left is cancelled when the iterator is dropped."""
        from distributed import as_completed

        sources = videos_in(videos)
        numbers = self._submit(self._job(recognizer, window_seconds), sources)
        # Results are fetched as they come, so that none is lost with its worker while it waits for its turn.
        done: dict[int, tasks.Outcome] = {}
        completed = as_completed(numbers, loop=self._client.loop)
        try:
            for number, source in enumerate(sources):
                while number not in done:
                    future = next(completed)
                    done[numbers[future]] = _outcome(future, sources[numbers[future]])
                    del numbers[future]
                    future.release()
                    logger.info("%d of %d videos are scanned.", len(sources) - len(numbers), len(sources))
                yield _as_given(done.pop(number), source)
        finally:
            for future in numbers:
                future.release()

    def _job(self, recognizer: ActionRecognizer, window_seconds: float | None) -> tasks.Job:
        check_scan(window_seconds=window_seconds)
        with tempfile.TemporaryDirectory() as folder:
            recognizer.save(file := Path(folder, "recogniser"))
            precision = recognizer.model.encoder.precision
            return tasks.Job(file.read_bytes(), self._device, precision, window_seconds, version("cpde"))

    def _submit(self, job: tasks.Job, sources: list[Path | VideoRange]) -> dict["Future", int]:
        if not self._client.nthreads():
            logger.info("The scheduler has no workers yet. The scan starts when one joins.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = self._client.submit(tasks.hold, job, pure=False)
        return {
            self._client.submit(tasks.score, held, video, tasks.size_of(video), pure=False, priority=-number): number
            for number, video in enumerate(map(_absolute, sources))
        }


def _outcome(future: "Future", source: Path | VideoRange) -> tasks.Outcome:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return tasks.Outcome(VideoError(source, "each worker that took it has died. They may need more memory."))
    except MemoryError:
        return tasks.Outcome(VideoError(source, "its worker has run out of memory."))
    except CancelledError as error:
        raise CpdeError(
            "The scheduler is lost. Run the same scan again: the workers' caches keep their work."
        ) from error
    except CpdeError:
        raise
    except Exception as error:
        advice = "Check that the scheduler and all workers have this machine's Python and cpde."
        raise CpdeError(f"The cluster failed on {source} ({error!r}). {advice}") from error


def _absolute(source: Path | VideoRange) -> Path | VideoRange:
    """Workers have other working folders."""
    path = path_of(source).absolute()
    return replace(source, path=path) if isinstance(source, VideoRange) else path


def _as_given(outcome: tasks.Outcome, source: Path | VideoRange) -> ScoredVideo | VideoError:
    """Under the user's own name for the video, with its warnings."""
    path = path_of(source)
    for warning in outcome.warnings:
        logger.warning("%s", warning.replace(str(path.absolute()), str(path)))
    if isinstance(outcome.result, VideoError):
        return VideoError(source, outcome.result.reason)
    return replace(outcome.result, path=path)
