"""The files that `cpde scan` can write: their options, a check before the long work, and the writing after it."""

import argparse
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cpde_core.errors import CpdeError
from cpde_core.io.outputs import check_output, write_output

if TYPE_CHECKING:
    from cpde_video.reporting.timeline import Timeline
    from cpde_video.reporting.windows import WindowScores

_OPTIONS = {
    "--summary": ("FILE.csv", "for each video and action: count, total and mean duration, and time to the first"),
    "--timeline": ("FILE.png", "an ethogram; also .pdf or .svg"),
    "--scores": ("FILE.csv", "every action's score, four times a second"),
    "--clips": ("FOLDER", "each segment as a video, in a folder for each action"),
    "--vtt": ("FILE.vtt", "subtitles; for several videos, name a folder"),
    "--boris": ("FILE.boris", "a BORIS project"),
    "--elan": ("FILE.eaf", "an ELAN file; for several videos, name a folder"),
    "--label-studio": ("FILE.json", "tasks for Label Studio, with their labelling set-up beside them"),
}


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("also write")
    for option, (metavar, description) in _OPTIONS.items():
        group.add_argument(option, type=Path, metavar=metavar, help=description)


@dataclass(frozen=True)
class ScanOutputs:
    """Its methods import their libraries late, as `--help` needs none, and only a picture needs matplotlib."""

    summary: Path | None
    timeline: Path | None
    scores: Path | None
    clips: Path | None
    vtt: Path | None
    boris: Path | None
    elan: Path | None
    label_studio: Path | None

    @classmethod
    def of(cls, options: argparse.Namespace) -> Self:
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})

    def check(self, videos: Sequence[Path]) -> None:
        from cpde_video.reporting.write import label_studio_paths, per_video_paths

        check_output(self.summary, ".csv")
        check_output(self.timeline, ".png", ".pdf", ".svg")
        check_output(self.scores, ".csv")
        check_output(self.boris, ".boris")
        files = list(filter(None, (self.summary, self.timeline, self.scores, self.boris)))
        files += per_video_paths(self.vtt, videos, ".vtt") if self.vtt else []
        files += per_video_paths(self.elan, videos, ".eaf") if self.elan else []
        files += label_studio_paths(self.label_studio) if self.label_studio else []
        if self.summary and self.scores and self.summary.resolve() == self.scores.resolve():
            raise CpdeError(f"--summary and --scores both name {self.summary}. Give each its own file.")
        for folder in filter(None, {self.clips, *(file.parent for file in files)}):
            _check_folder(folder)

    def write(self, timelines: Sequence["Timeline"], labels: Sequence[str], scores: Iterable["WindowScores"]) -> None:
        from cpde_video.reporting import clips, summary, windows, write
        from cpde_video.reporting.for_tools.boris import boris_project

        if self.summary:
            write_output(self.summary, summary.summary_csv(summary.summarize(timelines, labels)))
        if self.scores:
            write_output(self.scores, windows.window_scores_csv(labels, scores))
        if self.vtt:
            write.write_subtitles(self.vtt, timelines)
        if self.boris:
            write_output(self.boris, boris_project(timelines, labels))
        if self.elan:
            write.write_elan(self.elan, timelines, labels)
        if self.label_studio:
            write.write_label_studio(self.label_studio, timelines, labels)
        if self.timeline:
            from cpde_video.reporting.ethogram import write_ethogram

            write_ethogram(self.timeline, timelines, labels)
        if self.clips:
            clips.write_clips(self.clips, timelines)


def _check_folder(folder: Path) -> None:
    """It need not exist yet."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise CpdeError(f"Cannot write in {folder}, as {nearest} is a file or is read-only. Choose another place.")
