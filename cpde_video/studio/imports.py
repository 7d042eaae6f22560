"""Files that the user brings: annotations in any format that `cpde learn` reads, or a recogniser to build on."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.files import replacing
from cpde_video.annotations.finder import VideosNotFound
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark
from cpde_video.annotations.read import read_annotations
from cpde_video.studio.edits import own_path, tidied
from cpde_video.studio.session import Studio


def import_file(studio: Studio, path: Path) -> list[str]:
    """What happened, and then any warnings. `path` is a temporary copy, whose folder is kept out of them."""

    def plain(text: object) -> str:
        return str(text).replace(str(path), path.name)

    try:
        with _warnings() as warnings:
            outcome = (_import_recognizer if path.suffix.lower() == ".cpde" else _import_annotations)(studio, path)
    except VideosNotFound as error:
        names = some_of([*error.missing, *error.ambiguous])
        raise CpdeError(f"Nothing was imported: this folder lacks, or has more than one of, {names}.") from error
    except CpdeError as error:
        raise CpdeError(plain(error)) from error
    return [outcome, *map(plain, warnings)]


def remove_recognizer(studio: Studio) -> None:
    studio.start_path.unlink(missing_ok=True)
    studio.changes.announce("project")


def _import_annotations(studio: Studio, path: Path) -> str:
    """They are added to the user's own, in one step that can be undone."""
    catalogue, read = studio.catalogue, read_annotations(path, studio.catalogue.folder)
    paths = [*(video.path for video in read.videos), *(clip.source for clip in read.clips)]
    known = {each: catalogue.at(own_path(each)) for each in paths}
    if outside := [each.name for each, video in known.items() if not video]:
        raise VideosNotFound(outside)
    videos = list(read.videos)
    for clip in read.clips:
        if video := known[clip.source]:
            whole = Mark(0, catalogue.probed(video)[0].seconds, clip.label, is_negative=clip.label is None)
            videos.append(AnnotatedVideo(video.path, (whole,)))

    def add(work: Annotations) -> Annotations:
        if work.region and read.region not in (None, work.region):
            logging.getLogger(__name__).warning("It names another region. Yours is kept.")
        actions, region = (*work.actions, *read.actions), work.region or read.region
        return tidied(Annotations(videos=(*work.videos, *videos), region=region, actions=actions))

    before = _mark_count(studio)
    studio.project.change(f"import {path.name}", add)
    added = _mark_count(studio) - before
    return f"Imported {added:,} new mark{'' if added == 1 else 's'} from {path.name}."


def _import_recognizer(studio: Studio, path: Path) -> str:
    from cpde_video.studio.engine import load_recognizer

    if studio.start_path.exists():
        raise CpdeError("This project already builds on a recogniser. Remove that one first.")
    with load_recognizer(path, studio.options) as recognizer:
        classes = recognizer.classes
    # Its spelling of a name wins, as it does in `cpde learn --add`.
    studio.project.change(
        f"add the actions of {path.name}",
        lambda work: replace(work, actions=(*work.actions, *classes)).spelt_like(classes),
    )
    with replacing(studio.start_path) as partial:
        shutil.copyfile(path, partial)
    studio.changes.announce("project")
    return f"Suggestions now build on {path.name}, which knows {some_of(classes)}."


def _mark_count(studio: Studio) -> int:
    return sum(len(video.marks) for video in studio.project.snapshot.work.videos)


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """What this thread logs meanwhile."""
    messages: list[str] = []
    thread, logger = threading.get_ident(), logging.getLogger("cpde_video")

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                messages.append(record.getMessage())

    logger.addHandler(collector := Collector(logging.WARNING))
    try:
        yield messages
    finally:
        logger.removeHandler(collector)
