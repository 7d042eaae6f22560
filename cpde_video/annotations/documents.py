"""Telling which files hold annotations, and in which format."""

import json
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from pathlib import Path

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import visible_entries, walk
from cpde_core.io.lists import read_text, read_titled_table
from cpde_core.io.splits import class_key
from cpde_video.annotations.boris.exports import is_boris_header, read_boris_export
from cpde_video.annotations.boris.project import read_boris_project
from cpde_video.annotations.elan import read_elan
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.label_studio import is_label_studio, read_label_studio
from cpde_video.annotations.marks import Annotations
from cpde_video.annotations.own_file import AnnotationFile
from cpde_video.annotations.table import is_plain_header, range_labels, read_plain_table
from cpde_video.data.names import is_video
from cpde_video.data.search import ClipSearch

logger = logging.getLogger(__name__)

_TOOL_SUFFIXES = (".eaf", ".boris")
_SHARED_SUFFIXES = (".csv", ".tsv", ".json")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


class Kind(IntEnum):
    """In a folder, only the files of the highest kind are read: the others are often exports of them."""

    TABLE = 0
    TOOL = 1
    CPDE = 2


@dataclass(frozen=True)
class Document:
    path: Path
    kind: Kind
    read: Callable[[VideoFinder], Annotations]
    range_labels: frozenset[str] = frozenset()  # of a plain table


def open_document(path: Path, tiers: Collection[str], frame_rate: float | None) -> Document:
    suffix = path.suffix.lower()
    if is_video(path.name):
        raise CpdeError(
            f"{path} is one video. Give its annotations, or a folder with a folder of clips for each class."
        )
    if suffix in _WORKBOOK_SUFFIXES:
        raise CpdeError(f"{path} is a workbook. Save or export it as CSV (in Excel, as CSV UTF-8).")
    if suffix == ".eaf":
        return Document(path, Kind.TOOL, partial(read_elan, path, tiers))
    if suffix in (".json", ".boris"):
        return _open_json(path, frame_rate)
    table = read_titled_table(path, lambda names: is_boris_header(names) or is_plain_header(names))
    if table and is_boris_header(table.columns):
        return Document(path, Kind.TOOL, partial(read_boris_export, path, table))
    if not table or not table.rows:
        raise CpdeError(f"{path} needs the header path,start,end,label and a row for each example.")
    return Document(path, Kind.TABLE, partial(read_plain_table, path, table), range_labels(table))


def documents_in(root: Path, tiers: Collection[str], frame_rate: float | None) -> list[Document]:
    """The annotation files that a folder stands for. None, if it is a folder of classes."""
    entries = visible_entries(root)
    paths = [
        folder / name for folder, _, files in walk(root) for name in files if name.lower().endswith(_TOOL_SUFFIXES)
    ]
    documents, refusals = [open_document(path, tiers, frame_rate) for path in paths], []
    for path in entries:
        if path.suffix.lower() in (*_SHARED_SUFFIXES, *_WORKBOOK_SUFFIXES) and path.is_file():
            try:
                documents.append(open_document(path, tiers, frame_rate))
            except CpdeError as error:
                refusals.append(error)
    kind = max((document.kind for document in documents), default=Kind.TABLE)
    classes = [class_key(entry.name) for entry in entries if entry.is_dir() and any(ClipSearch().clips_under(entry))]
    marks_footage = any(one.range_labels and one.range_labels.isdisjoint(classes) for one in documents)
    is_classes = kind is Kind.TABLE and len(classes) > 1 and not marks_footage
    chosen = [] if is_classes else [document for document in documents if document.kind is kind]
    # One folder beside a faulty table is more likely the table's videos than a class.
    if refusals and not chosen and len(classes) < 2:
        raise CpdeError(f"{refusals[0]} If it is not meant as annotations, move it out of {root}.")
    if chosen:
        for refusal in refusals:
            logger.warning("Left out: %s", refusal)
    if unread := [document.path.name for document in documents if not chosen or document.kind is not kind]:
        logger.warning("In %s, these are not read unless you name them: %s.", root, some_of(unread))
    return chosen


def _open_json(path: Path, frame_rate: float | None) -> Document:
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CpdeError(f"{path} is not whole JSON: {error}.") from error
    if isinstance(content, dict) and content.get("format") == AnnotationFile.FORMAT:
        return Document(path, Kind.CPDE, lambda finder: AnnotationFile.loads(text, path).annotations(finder))
    if isinstance(content, dict) and "behaviors_conf" in content:
        return Document(path, Kind.TOOL, partial(read_boris_project, path, content))
    if is_label_studio(content):
        return Document(path, Kind.TOOL, partial(read_label_studio, path, content, frame_rate))
    raise CpdeError(f"{path} holds no annotations of cpde, BORIS or Label Studio (export as JSON, not JSON-MIN).")
