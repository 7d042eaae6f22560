"""Label Studio's timeline labels, in an export or a webhook's body. Frames count from 1; ranges include both ends."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring
from pydantic import NonNegativeInt

from cpde_core.errors import CpdeError, some_of
from cpde_video.annotations import probe
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.foreign import Foreign
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, Mark
from cpde_video.data.names import is_video

logger = logging.getLogger(__name__)

_DEFAULT_FRAME_RATE = 24.0
_RATE_FIELDS = ("fps", "framerate", "frame_rate")
_UPLOAD_PREFIX = re.compile(r"^(?:.*/)?upload/(?:\d+/)?[0-9a-f]{8}-")


class _Range(Foreign):
    start: NonNegativeInt
    end: NonNegativeInt


class _Value(Foreign):
    ranges: tuple[_Range, ...] = ()
    timelinelabels: tuple[str, ...] = ()


class _Result(Foreign):
    value: _Value = _Value()


class _Annotation(Foreign):
    result: tuple[_Result, ...] = ()
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class _Task(Foreign):
    data: dict[str, Any]
    annotations: tuple[_Annotation, ...] | None = None
    predictions: tuple[_Annotation | int, ...] = ()

    def verdict(self) -> _Annotation | None:
        """The ground truth, or else the latest. Only a file made for import has no list of annotations."""
        given = self.predictions if self.annotations is None else self.annotations
        kept = [one for one in given if isinstance(one, _Annotation) and not one.was_cancelled]
        return max(reversed(kept), key=lambda one: (one.ground_truth, one.updated_at or ""), default=None)


class _Project(Foreign):
    label_config: str = ""


class _Webhook(Foreign):
    task: _Task
    annotation: _Annotation
    project: _Project = _Project()


def is_label_studio(content: object) -> bool:
    first = content[0] if isinstance(content, list) and content else content
    return isinstance(first, dict) and any(
        keys <= first.keys() for keys in ({"data", "annotations"}, {"data", "predictions"}, {"task", "annotation"})
    )


def read_label_studio(path: Path, content: object, frame_rate: float | None, finder: VideoFinder) -> Annotations:
    tasks = [(task, verdict, tag) for task, tag in _tasks(path, content) if (verdict := task.verdict())]
    results = [result for _, verdict, _ in tasks for result in verdict.result]
    if results and not any(result.value.ranges for result in results):
        raise CpdeError(f"{path} has no timeline labels. cpde reads projects that use <TimelineLabels>.")
    urls = [_video_url(path, task, tag) for task, _, tag in tasks]
    names = [finder.likeliest(_names(url, task)) for url, (task, _, _) in zip(urls, tasks, strict=True)]
    found = finder.find(names)
    if len(set(names)) < len(set(urls)):
        twins = {url for url, name in zip(urls, names, strict=True) if names.count(name) > 1}
        raise CpdeError(f"{path}: {some_of(sorted(twins))} have one name. Name each video as it was once uploaded.")
    rates = [frame_rate or _stated_rate(task, tag) for task, _, tag in tasks]
    unstated = [found[name] for name, rate in zip(names, rates, strict=True) if not rate]
    own_rates = dict(zip(unstated, probe.frame_rates(unstated), strict=True))
    if own_rates:
        logger.warning(
            "%s does not say how Label Studio counted frames, so each video's own rate is used (%s a second). "
            "If the project's <Video> has another frameRate (24 if it has none), give that with --frame-rate.",
            path,
            some_of(dict.fromkeys(f"{rate:.4g}" for rate in own_rates.values())),
        )
    videos = (
        AnnotatedVideo(found[name], tuple(_marks(verdict, rate or own_rates[found[name]])))
        for (_, verdict, _), name, rate in zip(tasks, names, rates, strict=True)
    )
    return Annotations(videos=tuple(videos))


def _tasks(path: Path, content: object) -> Iterator[tuple[_Task, dict[str, str]]]:
    """Each task with the attributes of its project's <Video> tag, which only a webhook gives."""
    for number, item in enumerate(content if isinstance(content, list) else [content], 1):
        complaint = f"{path}: task {number} is not as Label Studio exports it."
        if isinstance(item, dict) and "annotation" in item:
            body = _Webhook.parse(item, complaint)
            yield (
                _Task(data=body.task.data, annotations=(body.annotation,)),
                _video_tag(path, body.project.label_config),
            )
        else:
            yield _Task.parse(item, complaint), {}


def _video_tag(path: Path, config: str) -> dict[str, str]:
    try:
        tag = fromstring(config.strip() or "<View/>", forbid_dtd=True).find(".//Video")
    except (ParseError, ValueError) as error:
        raise CpdeError(f"{path} has a damaged label_config: {error}.") from error
    return {} if tag is None else {name.lower(): value for name, value in tag.items()}


def _video_url(path: Path, task: _Task, tag: dict[str, str]) -> str:
    fields = [task.data.get(tag.get("value", "$video").removeprefix("$"))]
    fields += [value for value in task.data.values() if isinstance(value, str) and is_video(_file_part(value))]
    if not (url := next((field for field in fields if field and isinstance(field, str)), None)):
        raise CpdeError(f"{path} has a task with no video among its data ({some_of(task.data)}).")
    return url


def _names(url: str, task: _Task) -> list[str]:
    """cpde's own tasks also hold the video's `path`."""
    name, path = _file_part(url), task.data.get("path")
    names = [name, _UPLOAD_PREFIX.sub("", name), url]
    return [path, *names] if isinstance(path, str) and is_video(path) else names


def _file_part(url: str) -> str:
    local_file = re.search(r"/local-files/?\?d=([^&]*)", url)
    return unquote(local_file[1] if local_file else url.partition("?")[0])


def _stated_rate(task: _Task, tag: dict[str, str]) -> float | None:
    """As Label Studio reads it: `$name` is a field of the task, and a number under 1 is the length of a frame."""
    if tag:
        text = tag.get("framerate", "")
        value = task.data.get(text[1:]) if text.startswith("$") else text
    else:
        value = next((value for name, value in task.data.items() if name.lower() in _RATE_FIELDS), None)
    if not re.fullmatch(r"\d{0,6}\.?\d+", str(value)) or not (rate := float(str(value))):
        return _DEFAULT_FRAME_RATE if tag else None
    return max(rate, 1 / rate)


def _marks(annotation: _Annotation, frame_rate: float) -> Iterator[Mark]:
    """One frame alone is a point event."""
    for result in annotation.result:
        for frames in result.value.ranges:
            start = max(0, frames.start - 1) / frame_rate
            end = start if frames.end == frames.start else frames.end / frame_rate
            yield from (Mark.from_text(start, end, label) for label in result.value.timelinelabels)
