"""`ActionRecognizer`: teach it a few clips or marks of each action, and it labels clips and finds it in footage."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast, get_args

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.calibration import Calibration
from cpde_core.fewshot.views import Views
from cpde_video.annotations.marks import Annotations, LabeledClip
from cpde_video.annotations.read import Location
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError
from cpde_video.features.encoder import Precision
from cpde_video.features.factory import load_model
from cpde_video.features.inputs import ClipInput, Clips, as_file, as_inputs, sample_frames
from cpde_video.features.lanes import one_thread
from cpde_video.features.model import VideoModel, unless_error
from cpde_video.features.preprocessing import Crop
from cpde_video.features.reader import read_features, read_frames_for
from cpde_video.footage.settings import check_threshold
from cpde_video.recognition import learning
from cpde_video.recognition.classifier import ClipClassifier, Prediction
from cpde_video.recognition.defaults import DEFAULT_MODEL, PREDICT_THRESHOLD
from cpde_video.recognition.examples import Example, Selector, classes_of, select
from cpde_video.recognition.footage_recognizer import FootageRecognizer
from cpde_video.recognition.knowledge import Classifier, Knowledge, Lessons
from cpde_video.recognition.storage import StoredRecognizer
from cpde_video.recognition.teaching import (
    Teaching,
    adapted_to,
    as_annotations,
    as_label,
    check_count,
    drawn_region,
    name_of,
)
from cpde_video.recognition.vetoes import blank_appearances

if TYPE_CHECKING:
    from cpde_video.recognition.explanation import Explanation

logger = logging.getLogger(__name__)

# A clip is taken for uncut footage if it is longer than this, and than so many times the longest example.
_FOOTAGE_SECONDS, _FOOTAGE_RATIO = 20, 2.5


class ActionRecognizer(FootageRecognizer):
    """Make one with `from_examples` or `load`.

    It never changes: `with_examples` and its kin give a new one. Threads may share it, and it keeps its decoding
    processes between calls, until `close` or until it is dropped.
    """

    def __init__(
        self,
        model: VideoModel,
        knowledge: Knowledge,
        calibration: Calibration | None = None,
        decoders: Decoders | None = None,
    ) -> None:
        self.model = model
        self.knowledge = knowledge
        self.clip_classifier = ClipClassifier(model, knowledge.for_clips, calibration)
        self.decoders = decoders or Decoders()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the decoding processes. A later call starts new ones."""
        self.decoders.close()

    @property
    def classes(self) -> list[str]:
        return self.knowledge.classes

    @property
    def examples(self) -> tuple[Example, ...]:
        return self.knowledge.examples

    @property
    def views(self) -> Views:
        """How the channels of `embed` divide."""
        return self.model.head.views

    @classmethod
    def from_examples(
        cls,
        examples: Teaching,
        model: str | Path = DEFAULT_MODEL,
        *,
        fully_annotated: bool = False,
        videos: Location | None = None,
        classifier: Classifier | None = None,
        frames: int | None = None,
        crop: Crop | None = None,
        region: str | Sequence[float] | None = None,
        unlabelled: Clips | None = None,
        names: bool = True,
        thumbnails: bool = True,
        device: str = "auto",
        precision: Precision = "auto",
    ) -> Self:
        """Learn from a folder of class folders, a file of annotations, or a mapping from labels to clips.

        Args:
            model: A preset, a model's name, or the folder of weights or of a training run.
            fully_annotated: In the marked videos, unmarked time holds none of the actions.
            videos: The folder in which to look for the videos that annotations name.
            classifier: By default `ridge`, or the one that a run was validated with.
            frames: How many to take from each clip; by default the model's own number.
            crop: `motion` or `centre`; by default `motion`, or a run's own.
            region: X, Y, width and height of the only part of the frame to watch.
            unlabelled: More clips from the same camera, or folders of them, to which the model adapts.
            names: Use the class names as evidence, if the model reads text and the examples bear them out.
            thumbnails: Keep small pictures of the examples, for `explain`.
        """
        annotations, decoders = as_annotations(examples, videos, fully_annotated), Decoders()
        check_count(annotations, [])
        watched = drawn_region(annotations.region if region is None else region, annotations, decoders)
        decoders.start()
        loaded = load_model(model, device, precision, frames=frames, crop=crop, region=watched)
        if unlabelled is not None:
            loaded = adapted_to(loaded, decoders, unlabelled)
        taught = learning.learn(loaded, decoders, Lessons(), annotations, thumbnails)
        own_classifier = cast(Classifier, loaded.classifier) if loaded.classifier in get_args(Classifier) else "auto"
        knowledge = Knowledge(
            classifier=classifier or own_classifier, name_vectors={}, blanks=blank_appearances(loaded), **vars(taught)
        )
        return cls(loaded, knowledge.with_names(loaded, names), decoders=decoders)

    from_folder = from_examples

    def with_examples(
        self,
        examples: Teaching,
        *,
        fully_annotated: bool = False,
        videos: Location | None = None,
        thumbnails: bool | None = None,
    ) -> Self:
        """Add clips, marks or classes, given as for `from_examples`. The earlier clips and videos are not needed.

        A known clip under another label is a correction, and so is a mark in much the same place as an earlier one.
        By default the new examples keep thumbnails only if the earlier ones do.
        """
        annotations = as_annotations(examples, videos, fully_annotated).spelt_like(self.classes)
        check_count(annotations, self.examples)
        thumbnails = any(example.thumbnails for example in self.examples) if thumbnails is None else thumbnails
        return self._with(
            **vars(learning.learn(self.model, self.decoders, self.knowledge.lessons, annotations, thumbnails))
        )

    def without_examples(self, *which: Selector) -> Self:
        """Drop examples, each given as itself, by its number from 1 or its name, or by the label of its class."""
        return self._with(**vars(learning.without(self.model, self.knowledge.lessons, select(self.examples, which))))

    def relabeled(self, which: Selector, label: str) -> Self:
        """Give an example, or a whole class, another label. That renames a class, or merges two."""
        chosen = select(self.examples, [which])
        others = classes_of(example for example in self.examples if example not in chosen)
        [spelt] = Annotations((LabeledClip(as_label(label), None),)).spelt_like(others).clips
        return self._with(**vars(learning.relabeled(self.model, self.knowledge.lessons, chosen, spelt.label)))

    def with_settings(self, *, classifier: Classifier | None = None, names: bool | None = None) -> Self:
        """The same examples under another classifier, or with or without their names as evidence."""
        return self._with(names, classifier=classifier or self.knowledge.classifier)

    def embed(self, clips: Clips) -> Tensor:
        """Return float32 [clips, channels], which `views` divides. Takes what `predict` takes."""
        with closing(read_features(self.model, self.decoders, as_inputs(clips))) as results:
            return self.model.embed(unless_error(result)[1] for result in results)

    def classify(self, embeddings: Tensor, threshold: float = PREDICT_THRESHOLD) -> list[Prediction]:
        """`predict`, for what `embed` returned."""
        check_threshold(threshold)
        if getattr(embeddings, "ndim", None) != 2:
            raise CpdeError("Give embeddings [clips, channels], as `embed` returns them.")
        return self.clip_classifier.classify(torch.as_tensor(embeddings, dtype=torch.float32, device="cpu"), threshold)

    def predict(self, clips: Clips, threshold: float = PREDICT_THRESHOLD) -> list[Prediction]:
        """Label files, their bytes, `VideoRange`s, arrays [T, H, W, 3], lists of pictures or pytorchvideo clips.

        A clip whose familiarity is under `threshold` gets the label None. A bad file raises `VideoError`.
        """
        return [unless_error(result) for result in self.predict_each(clips, threshold)]

    def predict_each(self, clips: Clips, threshold: float = PREDICT_THRESHOLD) -> Iterator[Prediction | VideoError]:
        """Like `predict`, but yields results as they come, with the error in place of each bad file."""
        check_threshold(threshold)
        inputs = as_inputs(clips)
        with closing(read_features(self.model, self.decoders, inputs)) as results:
            for given, result in zip(inputs, results, strict=True):
                if isinstance(result, VideoError):
                    yield result
                else:
                    clip, features = result
                    self._warn_of_footage(given, clip.seconds)
                    with one_thread():
                        [prediction] = self.classify(self.model.embed([features]), threshold)
                    yield prediction

    def explain(self, clip: ClipInput, threshold: float = PREDICT_THRESHOLD) -> "Explanation":
        """Trace a clip's label to frames, places and primitives. The result's `save` writes a page."""
        # Its plotting library takes a while to import, which `predict` should not pay.
        from cpde_video.recognition.explain import explain_clip
        from cpde_video.recognition.playback import PLAYED_FRAMES

        check_threshold(threshold)
        source = clip if (file := as_file(clip)) is None else file
        frames = read_frames_for(self.model, self.decoders, source)
        self._warn_of_footage(clip, frames.seconds)
        footage = sample_frames(source, PLAYED_FRAMES, self.decoders)
        return explain_clip(
            self.model, self.clip_classifier, self.knowledge.for_clips.examples, frames, footage, threshold
        )

    def save(self, path: str | PathLike[str], *, thumbnails: bool = True) -> None:
        """Write one file, which works elsewhere without the example clips. It replaces no file but a recogniser."""
        examples = tuple(example if thumbnails else replace(example, thumbnails=None) for example in self.examples)
        knowledge = replace(self.knowledge, examples=examples)
        StoredRecognizer.of(self.model, knowledge, self.clip_classifier.calibration).save(_as_path(path))

    def export(self, path: str | PathLike[str], threshold: float = PREDICT_THRESHOLD) -> None:
        """Write one ONNX file that does what `predict` does to a clip's frames. See docs/deployment.md."""
        from cpde_video.export.onnx_file import export_onnx

        check_threshold(threshold)
        export_onnx(self.model, self.clip_classifier.judge, self.classes, threshold, _as_path(path))

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        model: str | Path | None = None,
        *,
        device: str = "auto",
        precision: Precision = "auto",
    ) -> Self:
        """`model` says where the same weights now lie, if they were a folder that has moved."""
        stored = StoredRecognizer.load(_as_path(path))
        decoders = Decoders()
        decoders.start()
        loaded = stored.model(Path(path), model, device, precision)
        return cls(loaded, stored.knowledge, stored.header.calibration, decoders)

    def _with(self, names: bool | None = None, **changes: Any) -> Self:
        names = bool(self.knowledge.name_vectors) if names is None else names
        knowledge = replace(self.knowledge, **changes).with_names(self.model, names)
        return type(self)(self.model, knowledge, decoders=self.decoders)

    def _warn_of_footage(self, clip: Any, seconds: float | None) -> None:
        longest = max(example.seconds or 0 for example in self.examples)
        if seconds and seconds > max(_FOOTAGE_SECONDS, _FOOTAGE_RATIO * longest):
            logger.warning(
                "%s lasts %.0f s, far longer than the examples, and gets one label for all of it from %d frames. "
                "To find the actions inside it, use `cpde scan`.",
                name_of(clip) or "A clip",
                seconds,
                self.model.preprocessing.frames,
            )


def _as_path(path: object) -> Path:
    if not isinstance(path, str | PathLike):
        raise CpdeError(f"Give the path of the recogniser's file, not {type(path).__name__}.")
    return Path(path)
