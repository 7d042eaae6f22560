"""A folder of clips for each class."""

import logging
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import visible_entries
from cpde_video.annotations.marks import NOT_THIS, Annotations, LabeledClip, parse_label
from cpde_video.data.names import is_video
from cpde_video.data.search import ClipSearch

logger = logging.getLogger(__name__)


def read_class_folders(root: Path) -> Annotations:
    entries = visible_entries(root)
    clips, search = [], ClipSearch()
    for folder in filter(Path.is_dir, entries):
        sources = list(search.clips_under(folder))
        if not sources:
            logger.warning("%s holds no videos, so it is not a class.", folder)
        clips += [labeled_clip(folder.name, source) for source in sources]
    search.report(root)
    if not clips:
        raise CpdeError(
            f"{root} has no class folders with videos, and no annotation files. "
            f"Arrange it as {root}/<class>/<clip>.mp4."
        )
    if loose := [entry.name for entry in entries if entry.is_file() and is_video(entry.name)]:
        logger.warning("Left out, as they are in no class folder: %s.", some_of(loose))
    return Annotations(clips=tuple(clips))


def labeled_clip(text: str, source: Path) -> LabeledClip:
    label, is_negative = parse_label(text)
    if is_negative and label:
        raise CpdeError(f"{source} is labelled {text!r}, which needs a start and an end. A clip can be {NOT_THIS!r}.")
    return LabeledClip(label, source)
