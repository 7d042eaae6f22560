"""Lessons into embedded examples."""

import logging
from collections.abc import Sequence

from cpde_core.errors import CpdeError, some_of
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.source import Sample, VideoError
from cpde_video.features.model import VideoModel
from cpde_video.recognition.inputs import encode_readable, reading_inputs
from cpde_video.recognition.lessons import LabeledClip
from cpde_video.recognition.storage import Example, ExampleRecord

logger = logging.getLogger(__name__)

MAX_EXAMPLES = 5000
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 160, 75


def check_lessons(lessons: Sequence[LabeledClip], known: Sequence[Example]) -> None:
    labels = {lesson.label for lesson in lessons} | {example.record.label for example in known}
    if len(labels) < 2:
        raise CpdeError(
            f"A recogniser needs 2 classes or more, and there is only {some_of(labels)}. "
            "To spot one action, add a class of clips without it."
        )
    if len(lessons) + len(known) > MAX_EXAMPLES:
        raise CpdeError(
            f"{len(lessons) + len(known)} examples are past the limit of {MAX_EXAMPLES}. "
            "Keep a few dozen of each class."
        )


def embed_lessons(
    model: VideoModel, lessons: Sequence[LabeledClip], known: Sequence[Example], thumbnails: bool
) -> list[Example]:
    """The known examples and the new ones. A bad file is reported and left out, unless its class would vanish."""
    examples = {(example.record.label, example.record.digest): example for example in known}
    with reading_inputs([lesson.source for lesson in lessons], model.settings) as clips:
        for lesson, (clip, features) in zip(lessons, encode_readable(model, clips, len(lessons), True), strict=True):
            if isinstance(clip, VideoError):
                logger.warning("%s It is left out.", clip)
                continue
            record = ExampleRecord(label=lesson.label, name=lesson.name, digest=clip.digest(), seconds=clip.seconds)
            # A copy would count twice, and find itself when it is held out.
            examples.setdefault(
                (record.label, record.digest),
                Example(record, features, _shrink(clip) if thumbnails else None),
            )
    if lost := {lesson.label for lesson in lessons} - {label for label, _ in examples}:
        raise CpdeError(f"No clip of {some_of(sorted(lost))} can be read. Replace the clips, or remove the class.")
    first_with: dict[str, ExampleRecord] = {}
    for record in (example.record for example in examples.values()):
        if (first := first_with.setdefault(record.digest, record)) is not record:
            logger.warning("%s in %r is the same clip as %s in %r.", record.name, record.label, first.name, first.label)
    return list(examples.values())


def _shrink(clip: Clip) -> Clip:
    return Clip.of(Sample(list(clip.pixels())), _THUMBNAIL_SIDE, _THUMBNAIL_QUALITY)
