"""Where `cpde scan` works, and what it prints."""

import argparse
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeVar

from cpde_video.cluster.scanning import Cluster
from cpde_video.decoding.source import VideoError
from cpde_video.footage.scored import ScoredVideo
from cpde_video.recognition.recognizer import ActionRecognizer
from cpde_video.reporting.segments import segments_csv, segments_json_lines, segments_table
from cpde_video.reporting.timeline import Timeline

logger = logging.getLogger(__name__)

T = TypeVar("T")


def scoring(
    recognizer: ActionRecognizer, paths: Sequence[Path], options: argparse.Namespace
) -> Iterator[ScoredVideo | VideoError]:
    if options.scheduler is None:
        yield from recognizer.score_each(paths, options.window)
        return
    with Cluster(options.scheduler, options.device) as cluster:
        yield from cluster.score_each(recognizer, paths, options.window)


def readable(results: Iterable[T | VideoError]) -> Iterator[T]:
    """Errors are reported as they come."""
    for result in results:
        if isinstance(result, VideoError):
            logger.error("%s", result)
        else:
            yield result


def print_lines(timeline: Timeline, form: Literal["table", "json", "csv"], is_first: bool) -> None:
    """JSON and CSV lines appear as each video is done, whereas a table waits for the last."""
    if not timeline.segments:
        logger.info("Nothing was found in %s.", timeline.path)
    if form != "table":
        lines = segments_json_lines([timeline]) if form == "json" else segments_csv([timeline], header=is_first)
        print(lines, end="", flush=True)


def print_table(timelines: Sequence[Timeline]) -> None:
    if any(timeline.segments for timeline in timelines):
        print(segments_table(timelines))
