"""Storing a scan's reports under the names that a user gives, where a format needs several files."""

from collections.abc import Sequence
from pathlib import Path

from cpde_core.errors import CpdeError
from cpde_core.io.outputs import check_output, write_output
from cpde_video.reporting.for_tools.elan import elan_document
from cpde_video.reporting.for_tools.label_studio import label_studio_config, label_studio_tasks
from cpde_video.reporting.names import video_names
from cpde_video.reporting.segments import webvtt
from cpde_video.reporting.timeline import Timeline, labels_in


def per_video_paths(output: Path, videos: Sequence[Path], suffix: str) -> list[Path]:
    """`output` itself if it ends in `suffix`, or else a file for each video in that folder. All are checked."""
    if output.suffix.lower() != suffix:
        if output.is_file() or (output.suffix and not output.is_dir()):
            raise CpdeError(f"{output} should end in {suffix}, or be a folder.")
        paths = [output / f"{name}{suffix}" for name in video_names(videos)]
    elif len(videos) > 1:
        raise CpdeError(f"A {suffix} file is for one video. For {len(videos)}, name a folder in place of {output}.")
    else:
        paths = [output for _ in videos]
    for path in paths:
        check_output(path)
    return paths


def write_subtitles(output: Path, timelines: Sequence[Timeline]) -> list[Path]:
    paths = per_video_paths(output, [timeline.path for timeline in timelines], ".vtt")
    for path, timeline in zip(paths, timelines, strict=True):
        write_output(path, webvtt(timeline))
    return paths


def write_elan(output: Path, timelines: Sequence[Timeline], labels: Sequence[str] = ()) -> list[Path]:
    paths = per_video_paths(output, [timeline.path for timeline in timelines], ".eaf")
    for path, timeline in zip(paths, timelines, strict=True):
        write_output(path, elan_document(timeline, labels, path.parent))
    return paths


def label_studio_paths(output: Path) -> list[Path]:
    """The tasks' file and, beside it, that of the labelling set-up. Both are checked."""
    check_output(output, ".json")
    check_output(output.with_suffix(".xml"))
    return [output, output.with_suffix(".xml")]


def write_label_studio(output: Path, timelines: Sequence[Timeline], labels: Sequence[str] = ()) -> list[Path]:
    tasks, config = label_studio_paths(output)
    write_output(tasks, label_studio_tasks(timelines))
    write_output(config, label_studio_config(labels_in(timelines, labels)))
    return [tasks, config]
