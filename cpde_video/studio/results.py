"""What the user takes away. What they confirmed and what is only suggested are never added together."""

import codecs
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

from cpde_core.errors import CpdeError
from cpde_core.reports.tables import Rows, csv_rows
from cpde_video.annotations.own_file import AnnotationFile
from cpde_video.reporting.clips import write_clips
from cpde_video.reporting.segments import segment_rows
from cpde_video.reporting.summary import summarize
from cpde_video.reporting.timeline import Segment, Timeline
from cpde_video.studio.catalogue import Video
from cpde_video.studio.session import Studio

_EVENT_COLUMNS = ("path", "start", "end", "duration", "label", "status", "score")
_TOTAL_COLUMNS = (
    "path",
    "label",
    "confirmed_count",
    "confirmed_seconds",
    "suggested_count",
    "suggested_seconds",
    "video_seconds",
    "searched_seconds",
    "fully_annotated",
)


@dataclass(frozen=True)
class VideoResult:
    video: Video
    confirmed: Timeline
    suggested: Timeline
    searched_seconds: float
    fully_annotated: bool

    @classmethod
    def of(cls, studio: Studio, video: Video) -> Self:
        studio.catalogue.examine(video)
        snapshot, facts = studio.project.snapshot, studio.catalogue.facts.get(video)
        marked, seconds = snapshot.video(video.path), facts.seconds if facts else 0
        found = studio.engine.suggester.findings.get(video) if studio.engine else None
        confirmed = [
            Segment(mark.start_seconds, mark.end_seconds, str(mark.label), 1)
            for mark in marked.marks
            if not mark.is_negative
        ]
        suggested = [each for each in found.suggestions if each.label in snapshot.work.actions] if found else []
        return cls(
            video,
            Timeline(seconds, confirmed, video.path),
            Timeline(seconds, sorted(suggested, key=lambda each: each.start_seconds), video.path),
            found.index.indexed_seconds if found else 0,
            marked.fully_annotated,
        )


def video_results(studio: Studio) -> list[VideoResult]:
    studio.await_suggestions()
    return [VideoResult.of(studio, video) for video in studio.catalogue.videos.values()]


def _write_events(studio: Studio, path: Path) -> None:
    rows = [
        (result.video.name, start, end, round(end - start, 3), label, status, score if status == "suggested" else None)
        for result in video_results(studio)
        for status, timeline in (("confirmed", result.confirmed), ("suggested", result.suggested))
        for _, start, end, label, score in segment_rows([timeline])
    ]
    _write_table(path, [_EVENT_COLUMNS, *rows])


def _write_totals(studio: Studio, path: Path) -> None:
    actions = studio.project.snapshot.work.actions
    _write_table(path, [_TOTAL_COLUMNS, *(row for each in video_results(studio) for row in _totals(each, actions))])


def _totals(result: VideoResult, actions: tuple[str, ...]) -> Iterator[tuple[object, ...]]:
    about = round(result.confirmed.seconds, 3), round(result.searched_seconds, 3), result.fully_annotated
    for sure, likely in zip(
        summarize([result.confirmed], actions), summarize([result.suggested], actions), strict=False
    ):
        counts = sure.count, round(sure.total_seconds, 3), likely.count, round(likely.total_seconds, 3)
        yield result.video.name, sure.label, *counts, *about


def _write_table(path: Path, rows: Rows) -> None:
    """Without the mark at its start, Excel misreads accents."""
    path.write_bytes(codecs.BOM_UTF8 + csv_rows(rows).encode())


def _write_ethogram(studio: Studio, path: Path) -> None:
    from cpde_video.reporting.ethogram import ethogram_picture

    timelines = []
    for result in video_results(studio):
        suggested = [replace(each, label=f"{each.label} (suggested)") for each in result.suggested.segments]
        timelines.append(replace(result.confirmed, segments=[*result.confirmed.segments, *suggested]))
    path.write_bytes(ethogram_picture(timelines, studio.project.snapshot.work.actions))


def _write_clips(status: Literal["confirmed", "suggested"], studio: Studio, path: Path) -> None:
    results = [result for result in video_results(studio) if result.video in studio.catalogue.facts]
    for result in results:
        studio.catalogue.readable(result.video)
    folder = path.with_suffix("")
    if not write_clips(folder, [each.confirmed if status == "confirmed" else each.suggested for each in results]):
        raise CpdeError(f"Nothing is {status} yet, so there are no clips to cut.")
    shutil.make_archive(str(folder), "zip", folder)


def _write_annotations(studio: Studio, path: Path) -> None:
    """Its paths are those within the folder, so they tell nothing of this computer."""
    path.write_text(AnnotationFile.of(studio.project.snapshot.work, studio.catalogue.folder).dumps(indent=2) + "\n")


def _write_recognizer(studio: Studio, path: Path) -> None:
    studio.ready_engine().recognizer().save(path)


# By file name. Each writes to a path in an empty folder.
DOWNLOADS: dict[str, Callable[[Studio, Path], None]] = {
    "events.csv": _write_events,
    "totals.csv": _write_totals,
    "ethogram.png": _write_ethogram,
    "confirmed-clips.zip": partial(_write_clips, "confirmed"),
    "suggested-clips.zip": partial(_write_clips, "suggested"),
    "annotations.json": _write_annotations,
    "recogniser.cpde": _write_recognizer,
}
