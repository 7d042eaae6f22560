"""What `cpde scan` prints."""

import logging
from collections.abc import Iterable
from typing import Literal

from cpde_video.decoding.source import VideoError
from cpde_video.reporting.segments import segments_csv, segments_json_lines, segments_table
from cpde_video.reporting.timeline import Timeline

logger = logging.getLogger(__name__)


def print_timelines(results: Iterable[Timeline | VideoError], form: Literal["table", "json", "csv"]) -> list[Timeline]:
    """Return those of the videos that could be read. JSON and CSV lines appear as each video is done."""
    timelines = []
    if form == "csv":
        print(segments_csv([]), end="")
    for result in results:
        if isinstance(result, VideoError):
            logger.error("%s", result)
            continue
        timelines.append(result)
        if not result.segments:
            logger.info("Nothing was found in %s.", result.path)
        elif form != "table":
            print(
                segments_json_lines([result]) if form == "json" else segments_csv([result], False), end="", flush=True
            )
    if form == "table" and any(timeline.segments for timeline in timelines):
        print(segments_table(timelines))
    return timelines
