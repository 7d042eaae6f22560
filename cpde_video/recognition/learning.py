"""How knowledge grows and changes: by new clips and marks, and by edits to the examples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cpde_core.io.files import hash_values
from cpde_video.annotations.marks import Annotations, LabeledClip
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import evenly_spaced
from cpde_video.features.model import VideoModel
from cpde_video.footage.excerpts import excerpted
from cpde_video.footage.marked import MarkedFootage, marked_actions
from cpde_video.footage.model import FootageModel
from cpde_video.recognition.background import background_count, background_places, still_unmarked
from cpde_video.recognition.examples import Example, Origin, classes_of, merge
from cpde_video.recognition.knowledge import Lessons
from cpde_video.recognition.marked_videos import read_videos, warn_if_nothing_else
from cpde_video.recognition.taught_video import MarkKey, TaughtVideo
from cpde_video.recognition.teaching import check_classes, embed_examples, range_of


def learn(model: VideoModel, decoders: Decoders, known: Lessons, annotations: Annotations, thumbnails: bool) -> Lessons:
    """A correction drops the earlier mark's example, and only marks that have none are embedded."""
    videos, paths = {video.digest: video for video in known.videos}, {}
    for path, video in read_videos(model, annotations.videos):
        earlier, paths[video.digest] = videos.get(video.digest), path
        videos[video.digest] = video.after(earlier, annotations.labels) if earlier else video
    marks = dict.fromkeys(key for video in videos.values() for key in filter(None, map(video.key, video.footage.marks)))
    kept = [example for example in known.examples if not example.origin or _key(example) in marks]
    had = set(map(_key, kept))
    new = [key for key in marks if key not in had and key[0].video in paths]
    clips = embed_examples(model, decoders, annotations.clips, len(kept), thumbnails)
    examples = merge(kept, [*filter(None, clips), *_embed_marks(model, decoders, new, paths, thumbnails)])
    check_classes(annotations.labels, [*known.examples, *examples])

    taught = [video.without((), classes_of(examples)) for video in videos.values()]
    footage_model, background = _fit(model, examples, taught), still_unmarked(known.background, taught)
    if footage_model and paths:
        warn_if_nothing_else(taught, examples)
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


def _edited(model: VideoModel, known: Lessons, examples: tuple[Example, ...], videos: list[TaughtVideo]) -> Lessons:
    footage_model = _fit(model, examples, videos)
    background = still_unmarked(known.background, videos) if footage_model else []
    return Lessons(examples, tuple(videos), tuple(background), footage_model)


def _fit(model: VideoModel, examples: Sequence[Example], videos: Sequence[TaughtVideo]) -> FootageModel | None:
    footage = [video.footage for video in videos]
    return FootageModel.fit([*footage, *clips_as_footage(model, examples, videos)]) if marked_actions(footage) else None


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
