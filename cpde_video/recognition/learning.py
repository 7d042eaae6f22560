"""How knowledge grows and changes: by new clips and marks, and by edits to the examples."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from cpde_core.io.cache import remembered_hash
from cpde_core.io.files import hash_values
from cpde_video.annotations.marks import AnnotatedVideo, Annotations, LabeledClip, Mark
from cpde_video.decoding.frame_folder import frame_files
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError, evenly_spaced
from cpde_video.features.model import VideoModel
from cpde_video.footage.excerpts import excerpted
from cpde_video.footage.index import FootageIndex, index_video
from cpde_video.footage.marked import MarkedFootage, has_picture, marked_actions
from cpde_video.footage.model import FootageModel
from cpde_video.recognition.background import background_count, background_places, is_unmarked
from cpde_video.recognition.examples import Example, Origin, classes_of, merge
from cpde_video.recognition.knowledge import Lessons
from cpde_video.recognition.taught_video import MarkKey, TaughtVideo
from cpde_video.recognition.teaching import check_classes, embed_examples, name_of, range_of

logger = logging.getLogger(__name__)

# People round the ends of their marks.
_SLACK_SECONDS = 0.5
_NEARLY_ALL = 0.9


def learn(model: VideoModel, decoders: Decoders, known: Lessons, annotations: Annotations, thumbnails: bool) -> Lessons:
    videos, paths = {video.digest: video for video in known.videos}, {}
    for path, video in _read_videos(model, annotations.videos):
        earlier, paths[video.digest] = videos.get(video.digest), path
        videos[video.digest] = video.after(earlier, annotations.labels) if earlier else video
    marks = {key: video for video in videos.values() for key in filter(None, map(video.key, video.footage.marks))}
    kept = [example for example in known.examples if not example.origin or _key(example) in marks]
    had = set(map(_key, kept))
    new = [key for key in marks if key not in had and key[0].video in paths]
    clips = embed_examples(model, decoders, annotations.clips, len(kept), thumbnails)
    examples = merge(kept, [*filter(None, clips), *_embed_marks(model, decoders, new, paths, thumbnails)])
    check_classes(annotations.labels, [*known.examples, *examples])

    taught = [video.without((), classes_of(examples)) for video in videos.values()]
    footage_model, background = _fit(model, examples, taught), _still_background(known.background, taught)
    if footage_model and paths:
        _warn_if_nothing_else(taught, examples)
        count = background_count(examples)
        places = background_places([video for video in taught if video.digest in paths], footage_model, count)
        background = [example for example in background if example.origin and example.origin.video not in paths]
        background += _embed_marks(model, decoders, [(place, None) for place in places], paths, thumbnails=False)
        background = [background[number] for number in evenly_spaced(len(background), min(len(background), count))]
    kept_footage = excerpted([video.footage for video in taught])
    taught = [replace(video, footage=footage) for video, footage in zip(taught, kept_footage, strict=True)]
    return Lessons(examples, tuple(taught), tuple(background), footage_model)


def without(model: VideoModel, known: Lessons, dropped: set[Example]) -> Lessons:
    examples, keys = tuple(example for example in known.examples if example not in dropped), set(map(_key, dropped))
    return _edited(model, known, examples, [video.without(keys, classes_of(examples)) for video in known.videos])


def relabeled(model: VideoModel, known: Lessons, chosen: set[Example], label: str | None) -> Lessons:
    examples = tuple(replace(example, label=label) if example in chosen else example for example in known.examples)
    classes, keys = classes_of(examples), set(map(_key, chosen))
    renamed: dict[str | None, str] = {old: label for old in classes_of(chosen) if label and old not in classes}
    videos = [video.relabeled(keys, label, renamed).without((), classes) for video in known.videos]
    return _edited(model, known, examples, videos)


def clips_as_footage(
    model: VideoModel, examples: Iterable[Example], videos: Sequence[TaughtVideo]
) -> list[MarkedFootage]:
    """The whole clips join the footage: as examples of an action that also has marks, and otherwise of none."""
    actions, layout = marked_actions(video.footage for video in videos), model.encoder.backbone.layout
    return [
        MarkedFootage.of_clip(
            layout.split(each.features).pooled, each.seconds, each.label if each.label in actions else None
        )
        for each in examples
        if not each.origin
    ]


def content_digest(path: Path) -> str:
    """The same for a copy under another name."""
    return hash_values([remembered_hash(file) for file in (frame_files(path) if path.is_dir() else [path])])


def _edited(model: VideoModel, known: Lessons, examples: tuple[Example, ...], videos: list[TaughtVideo]) -> Lessons:
    footage_model = _fit(model, examples, videos)
    background = _still_background(known.background, videos) if footage_model else []
    return Lessons(examples, tuple(videos), tuple(background), footage_model)


def _fit(model: VideoModel, examples: Sequence[Example], videos: Sequence[TaughtVideo]) -> FootageModel | None:
    footage = [video.footage for video in videos]
    return FootageModel.fit([*footage, *clips_as_footage(model, examples, videos)]) if marked_actions(footage) else None


def _warn_if_nothing_else(videos: Sequence[TaughtVideo], examples: Iterable[Example]) -> None:
    if len(labels := {example.label for example in examples}) == 1:
        actions = list(map(str, labels))
        shares = torch.cat([video.footage.coverage(video.footage.positives, actions) for video in videos])
        if shares.mean() > _NEARLY_ALL:
            logger.warning(
                "Nearly all of the footage is marked %r, so a scan will find it everywhere. Add footage without it.",
                *actions,
            )


def _still_background(background: Iterable[Example], videos: Iterable[TaughtVideo]) -> list[Example]:
    by_digest = {video.digest: video for video in videos}
    return [each for each in background if each.origin and is_unmarked(each.origin, by_digest[each.origin.video])]


def _read_videos(model: VideoModel, videos: Iterable[AnnotatedVideo]) -> Iterator[tuple[Path, TaughtVideo]]:
    """A bad file is reported and left out. Copies of one video pool their marks."""
    copies: dict[str, list[tuple[AnnotatedVideo, FootageIndex]]] = {}
    for video in videos:
        try:
            index = index_video(model, video.path)
        except VideoError as error:
            logger.warning("%s It is left out.", error)
        else:
            copies.setdefault(content_digest(video.path), []).append((video, index))
    for digest, pairs in copies.items():
        marks = dict.fromkeys(mark for video, index in pairs for mark in _marks_within(video.marks, index))
        index, is_whole = pairs[0][1], any(video.fully_annotated for video, _ in pairs)
        yield (
            index.path,
            TaughtVideo(str(name_of(index.path)), digest, MarkedFootage(index.takes, tuple(marks), is_whole)),
        )


def _marks_within(marks: Iterable[Mark], index: FootageIndex) -> Iterator[Mark]:
    for mark in marks:
        name = f"The mark {mark.start_seconds:g}–{mark.end_seconds:g} s in {index.path}"
        if mark.start_seconds > index.seconds or (mark.start_seconds == index.seconds and not mark.is_point):
            logger.warning("%s lies past the video's end at %.2f s, and is left out.", name, index.seconds)
        elif not has_picture(mark, index.takes):
            logger.warning("%s lies where the video has no picture, and is left out.", name)
        else:
            if mark.end_seconds > index.seconds + _SLACK_SECONDS:
                logger.warning("%s runs past the video's end at %.2f s, and is cut short.", name, index.seconds)
            yield replace(mark, end_seconds=min(mark.end_seconds, index.seconds))


def _embed_marks(
    model: VideoModel, decoders: Decoders, keys: Sequence[MarkKey], paths: dict[str, Path], thumbnails: bool
) -> Iterator[Example]:
    """They go by their places rather than their frames, as one stretch may be an example of two actions."""
    clips = [LabeledClip(label, range_of(paths[origin.video], *origin[1:])) for origin, label in keys]
    for key, example in zip(keys, embed_examples(model, decoders, clips, 0, thumbnails), strict=True):
        if example:
            yield replace(example, origin=key[0], digest=hash_values(key))


def _key(example: Example) -> MarkKey:
    return example.origin or Origin("", 0, 0), example.label
