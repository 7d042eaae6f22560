"""ELAN's format, version 3.0, which has one file for each video."""

import mimetypes
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cpde_core.io.folders import normalize_unicode
from cpde_core.reports.text import printable
from cpde_video.annotations.own_file import relative_path
from cpde_video.reporting.timeline import Timeline, labels_in

# Names, which nothing fetches.
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def elan_document(timeline: Timeline, labels: Iterable[str] = (), folder: Path | None = None) -> str:
    """A tier for each action, as nothing in a tier may overlap. The file will lie in `folder`, or by the video."""
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    document = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="cpde", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(header, "MEDIA_DESCRIPTOR", _media(timeline.path, folder or timeline.path.parent))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(timeline.segments))
    order = SubElement(document, "TIME_ORDER")
    tiers = {
        label: SubElement(document, "TIER", LINGUISTIC_TYPE_REF="action", TIER_ID=printable(label))
        for label in labels_in([timeline], labels)
    }
    slots = []
    for number, segment in enumerate(timeline.segments, 1):
        start, end = f"ts{2 * number - 1}", f"ts{2 * number}"
        slots += [(round(1000 * segment.start_seconds), start), (round(1000 * segment.end_seconds), end)]
        references = {"ANNOTATION_ID": f"a{number}", "TIME_SLOT_REF1": start, "TIME_SLOT_REF2": end}
        annotation = SubElement(SubElement(tiers[segment.label], "ANNOTATION"), "ALIGNABLE_ANNOTATION", references)
        SubElement(annotation, "ANNOTATION_VALUE").text = printable(segment.label)
    for milliseconds, slot in sorted(slots):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(milliseconds))
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="action", TIME_ALIGNABLE="true")
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _media(video: Path, folder: Path) -> dict[str, str]:
    """ELAN does not escape its addresses."""
    whole, relative = video.resolve().as_posix().lstrip("/"), relative_path(video, folder)
    kind = mimetypes.guess_type(video.name)[0] or ""
    return {
        "MEDIA_URL": printable(normalize_unicode(f"file:///{whole}")),
        "RELATIVE_MEDIA_URL": printable(normalize_unicode(relative if relative.startswith("../") else f"./{relative}")),
        "MIME_TYPE": kind if kind.startswith("video") else "video/*",
    }
