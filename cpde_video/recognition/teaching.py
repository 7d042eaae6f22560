"""What a user teaches with, into embedded examples."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, LabeledClip, Mark, parse_label
from cpde_video.annotations.read import Location, read_annotations
from cpde_video.data.search import clips_in
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError, VideoRange, evenly_spaced
from cpde_video.features.adaptation import adapted
from cpde_video.features.inputs import Clips, as_file, as_inputs, sample_frames
from cpde_video.features.model import VideoModel
from cpde_video.features.reader import read_features
from cpde_video.features.region import Region
from cpde_video.footage.marked import POINT_SECONDS
from cpde_video.recognition.examples import MAX_EXAMPLES, Example, classes_of

logger = logging.getLogger(__name__)

# A folder or annotation file, several of them, or each label's clips.
Teaching = str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[str, Clips] | Annotations

MAX_UNLABELLED = 300
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 160, 75


def as_annotations(teaching: Teaching, videos: Location | None = None, fully_annotated: bool = False) -> Annotations:
    if isinstance(teaching, Annotations | Mapping):
        annotations = teaching if isinstance(teaching, Annotations) else _from_mapping(teaching)
        return annotations.fully_annotated() if fully_annotated else annotations
    paths: list[Any] = list(teaching) if isinstance(teaching, list | tuple) else [teaching]
    if not paths or not all(isinstance(path, str | PathLike) for path in paths):
        raise CpdeError("Give a folder of class folders, a file of annotations, or a mapping from labels to clips.")
    return read_annotations(paths, videos, fully_annotated)


def range_of(path: Path, start_seconds: float, end_seconds: float) -> VideoRange:
    """A mark as a clip."""
    reach = POINT_SECONDS / 2 if start_seconds == end_seconds else 0
    return VideoRange(path, max(0, start_seconds - reach), end_seconds + reach)


def drawn_region(numbers: Any, annotations: Annotations, decoders: Decoders) -> Region | None:
    """The region, with the size of the first readable example as that of the picture that it was drawn on."""
    if numbers is None:
        return None
    region = Region.of(numbers)
    if max(region.x, region.y, region.width, region.height) <= 1:
        # Shares fit any picture, and a size would only tie the cached features to the first example.
        return region
    for source in [*(clip.source for clip in annotations.clips), *(video.path for video in annotations.videos)]:
        with suppress(VideoError):
            frames = sample_frames(source, 1, decoders)
            height, width = frames.pixels[0].shape[:2]
            return region.model_copy(update={"drawn_on": (width * frames.pixel_aspect, height)})
    return region


def adapted_to(model: VideoModel, decoders: Decoders, unlabelled: Clips) -> VideoModel:
    """`unlabelled` may name folders. An even sample of so many clips tells all that more would."""
    clips = [
        found
        for clip in as_inputs(unlabelled)
        for found in (clips_in(Path(clip)) if isinstance(clip, str | PathLike) else [clip])
    ]
    sample = [clips[number] for number in evenly_spaced(len(clips), min(len(clips), MAX_UNLABELLED))]
    features = []
    for result in read_features(model, decoders, sample, cached=True):
        if isinstance(result, VideoError):
            logger.warning("%s It is left out.", result)
        else:
            features.append(result[1])
    if not features:
        raise CpdeError("None of the unlabelled clips can be read.")
    return adapted(model, features)


def check_count(annotations: Annotations, known: Sequence[Example]) -> None:
    count = len(known) + len(annotations.clips) + sum(len(video.marks) for video in annotations.videos)
    if count > MAX_EXAMPLES:
        raise CpdeError(f"{count} examples are past the limit of {MAX_EXAMPLES}. Keep a few hundred of each class.")


def check_classes(labels: Iterable[str], examples: Iterable[Example]) -> None:
    if lost := set(labels) - set(classes_of(examples)):
        raise CpdeError(f"No clip of {some_of(sorted(lost))} can be read. Replace the clips, or remove the class.")


def embed_examples(
    model: VideoModel, decoders: Decoders, clips: Sequence[LabeledClip], known_count: int, thumbnails: bool
) -> Iterator[Example | None]:
    """A bad file is reported, and gives None."""
    results = read_features(model, decoders, [clip.source for clip in clips], cached=True)
    for number, (labeled, result) in enumerate(zip(clips, results, strict=True), known_count + 1):
        if isinstance(result, VideoError):
            logger.warning("%s It is left out.", result)
            yield None
            continue
        clip, features = result
        small = Clip.of(Frames(list(clip.pixels())), _THUMBNAIL_SIDE, _THUMBNAIL_QUALITY) if thumbnails else None
        name = name_of(labeled.source) or f"clip {number}"
        yield Example(labeled.label, name, clip.seconds, clip.digest(), features, small)


def name_of(clip: Any) -> str | None:
    """A file's name, without its folders."""
    if isinstance(clip, VideoRange):
        return normalize_unicode(str(replace(clip, path=Path(clip.path).name)))
    return normalize_unicode(Path(clip).name) if isinstance(clip, str | PathLike) else None


def as_label(text: object) -> str | None:
    if not isinstance(text, str) or not text.strip():
        raise CpdeError(f"A label is a name such as 'sit down', not {text!r}.")
    label, is_negative = parse_label(text)
    return None if is_negative else label


def _from_mapping(teaching: Mapping[str, Clips]) -> Annotations:
    """A `VideoRange` is a mark, as a row of a table is."""
    clips, marks = [], defaultdict(list)
    for text, given in teaching.items():
        label = as_label(text)
        for clip in _clips(text, given):
            if isinstance(clip, VideoRange):
                marks[Path(clip.path)].append(Mark.from_text(clip.start_seconds, clip.end_seconds, text))
            else:
                clips.append(LabeledClip(label, clip))
    videos = tuple(AnnotatedVideo(path, tuple(own)) for path, own in marks.items())
    return Annotations(tuple(clips), videos).spelt_like([])


def _clips(label: str, given: Clips) -> list[Any]:
    if clips := as_inputs(given):
        # An open file can be read only once.
        return [clip if (file := as_file(clip)) is None else file for clip in clips]
    raise CpdeError(f"The label {label!r} has no clips.")
