"""Label Studio's tasks, with the segments as predictions, and the project set-up that shows them."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cpde_core.reports.text import printable
from cpde_video.annotations.marks import NOT_THIS
from cpde_video.annotations.probe import frame_rates
from cpde_video.reporting.timeline import Segment, Timeline

_VIDEO, _LABELS = "video", "videoLabels"


def label_studio_tasks(timelines: Sequence[Timeline]) -> str:
    """Videos are local files, under a document root that is the parent of the folder that holds them all."""
    videos = [timeline.path.parent.resolve() / timeline.path.name for timeline in timelines]
    root = Path(os.path.commonpath([video.parent for video in videos] or [Path()])).parent
    tasks = []
    for timeline, video, rate in zip(timelines, videos, frame_rates(videos), strict=True):
        url = "/data/local-files/?d=" + quote(video.relative_to(root).as_posix(), errors="surrogateescape")
        results = [_result(number, segment, rate) for number, segment in enumerate(timeline.segments, 1)]
        data = {_VIDEO: url, "fps": rate, "path": video.as_posix()}
        tasks.append({"data": data, "predictions": [{"model_version": "cpde", "result": results}]})
    return json.dumps(tasks, indent=1)


def label_studio_config(labels: Iterable[str]) -> str:
    """Each task gives its own frame rate, so that an export says how its frames were counted."""
    view = Element("View")
    choices = SubElement(view, "TimelineLabels", name=_LABELS, toName=_VIDEO)
    for label in [*labels, NOT_THIS]:
        SubElement(choices, "Label", value=printable(label))
    SubElement(view, "Video", name=_VIDEO, value=f"${_VIDEO}", frameRate="$fps")
    indent(view)
    return tostring(view, "unicode") + "\n"


def _result(number: int, segment: Segment, frame_rate: float) -> dict[str, object]:
    first = round(segment.start_seconds * frame_rate) + 1
    frames = {"start": first, "end": max(first, round(segment.end_seconds * frame_rate))}
    return {
        "id": f"cpde{number}",
        "type": "timelinelabels",
        "from_name": _LABELS,
        "to_name": _VIDEO,
        "score": round(float(segment.score), 4),
        "value": {"ranges": [frames], "timelinelabels": [printable(segment.label)]},
    }
