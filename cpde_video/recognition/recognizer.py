"""`ActionRecognizer`: teach it a few clips of each action, and it labels others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.calibration import Calibration, familiarity
from cpde_core.fewshot.classifiers import resolve_classifier
from cpde_core.fewshot.support_set import SupportSet
from cpde_core.parallel import batched
from cpde_video.decoding.source import VideoError
from cpde_video.features.encoder import Precision
from cpde_video.features.model import ModelSettings, VideoModel, load_model
from cpde_video.recognition.defaults import DEFAULT_MODEL, PREDICT_THRESHOLD, SCAN_THRESHOLD, check_threshold
from cpde_video.recognition.inputs import ClipInput, as_inputs, input_features, reading_inputs
from cpde_video.recognition.lessons import read_lessons
from cpde_video.recognition.storage import Classifier, Example, RecognizerHeader, StoredRecognizer
from cpde_video.recognition.teaching import check_lessons, embed_lessons

if TYPE_CHECKING:
    from cpde_video.footage.scan import Timeline
    from cpde_video.recognition.explain import Explanation

T = TypeVar("T")


@dataclass(frozen=True)
class Prediction:
    label: str | None  # None for "none of these"
    scores: dict[str, float]  # the probability of each class, given that it is one of them; the best first
    familiarity: float  # about what share of the taught classes' own clips would match worse


class ActionRecognizer:
    """Make one with `from_folder` or `load`. It never changes; `with_examples` gives a new one."""

    def __init__(
        self,
        model: VideoModel,
        examples: Sequence[Example],
        classifier: Classifier,
        name_vectors: Tensor | None,
        calibration: Calibration | None = None,
    ) -> None:
        self.model = model
        self.examples = list(examples)
        self._classifier_setting = classifier
        self.classes = _classes_of(examples)
        targets = torch.tensor([self.classes.index(example.record.label) for example in examples])
        embeddings = model.embed(example.features for example in examples)
        self.taught = SupportSet(embeddings, targets, model.head.order_channels, name_vectors)
        self.classifier = resolve_classifier(classifier, self.taught.one_hot)
        self.calibration = calibration or Calibration.fit(self.taught, self.classifier)

    @classmethod
    def from_folder(
        cls,
        examples: str | PathLike[str],
        model: str | Path = DEFAULT_MODEL,
        *,
        classifier: Classifier | None = None,
        frames: int | None = None,
        names: bool = True,
        thumbnails: bool = True,
        device: str = "auto",
        precision: Precision = "auto",
    ) -> "ActionRecognizer":
        """Learn from one folder of clips for each class, or from a `path,start,end,label` table.

        Args:
            model: A preset, a timm model's name, or the folder of weights or of a training run.
            classifier: By default `auto`: logistic regression where all classes have about as many
                clips, and at least 2; else prototypes. A run that was validated with prototypes keeps them.
            frames: How many to take from each clip; by default 5, or as many as a run was trained on.
            names: Use the class names as evidence, if the model reads text and the examples bear them out.
            thumbnails: Keep small pictures of the examples, for `explain`.
        """
        if classifier not in (None, *get_args(Classifier)):
            raise CpdeError(f"Unknown classifier {classifier!r}. Use auto, prototype or logistic.")
        lessons = read_lessons(Path(examples))
        check_lessons(lessons, [])
        loaded = load_model(model, device, precision)
        classifier = classifier or ("prototype" if loaded.classifier == "prototype" else "auto")
        if frames is not None:
            loaded.settings = ModelSettings.parse(loaded.settings.model_dump() | {"frames": frames})
        return cls._teach(
            loaded, embed_lessons(loaded, lessons, [], thumbnails), classifier, names and loaded.reads_names
        )

    def with_examples(self, examples: str | PathLike[str], *, thumbnails: bool = True) -> "ActionRecognizer":
        """Add clips or classes, given as for `from_folder`. The earlier clips are not needed."""
        lessons = read_lessons(Path(examples))
        check_lessons(lessons, self.examples)
        merged = embed_lessons(self.model, lessons, self.examples, thumbnails)
        return self._teach(self.model, merged, self._classifier_setting, self.taught.name_vectors is not None)

    @classmethod
    def _teach(
        cls, model: VideoModel, examples: list[Example], classifier: Classifier, names: bool
    ) -> "ActionRecognizer":
        return cls(model, examples, classifier, model.name_vectors(_classes_of(examples)) if names else None)

    def embed(self, clips: ClipInput | Sequence[ClipInput]) -> Tensor:
        """Return float32 [clips, channels]. Takes what `predict` takes."""
        features = [_unless_error(each) for each in input_features(self.model, as_inputs(clips))]
        return self.model.embed(features) if features else self.taught.embeddings[:0]

    def predict(self, clips: ClipInput | Sequence[ClipInput], threshold: float = PREDICT_THRESHOLD) -> list[Prediction]:
        """Label files, `VideoRange`s, frames [T, H, W, 3] or pytorchvideo clips.

        A clip whose familiarity is under `threshold` gets the label None. A bad file raises `VideoError`.
        """
        return [_unless_error(result) for result in self.predict_each(clips, threshold)]

    def predict_each(
        self, clips: ClipInput | Sequence[ClipInput], threshold: float = PREDICT_THRESHOLD
    ) -> Iterator[Prediction | VideoError]:
        """Like `predict`, but yields results as they come, with the error in place of each bad file."""
        check_threshold(threshold)
        for batch in batched(input_features(self.model, as_inputs(clips)), 16):
            readable = [features for features in batch if isinstance(features, Tensor)]
            predictions = iter(self.classify(self.model.embed(readable), threshold) if readable else ())
            yield from (each if isinstance(each, VideoError) else next(predictions) for each in batch)

    def scan(
        self,
        video: str | PathLike[str],
        threshold: float = SCAN_THRESHOLD,
        window_seconds: float | None = None,
    ) -> "Timeline":
        """Slide a window over a long video, and merge the windows into labelled segments.

        Stretches whose familiarity is under `threshold` are left out. By default the window is as long as
        the examples, within 1 to 5 seconds.
        """
        # pytorchvideo takes seconds to import, which `predict` should not pay.
        from cpde_video.footage.scan import scan_video

        return scan_video(self, video, threshold, window_seconds)

    def explain(self, clip: ClipInput, threshold: float = PREDICT_THRESHOLD) -> "Explanation":
        """Trace a clip's label to frames, places and primitives. The result's `save` writes a report."""
        from cpde_video.recognition.explain import explain_clip

        check_threshold(threshold)
        with reading_inputs([clip], self.model.settings) as clips:
            return explain_clip(self, _unless_error(next(clips)), threshold)

    def judge(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Each embedding's probabilities and z_scores, both [Q, classes]. See `Calibration`."""
        scores = prototype_scores = self.taught.scores(embeddings).total[0]
        if self.classifier != "prototype":
            scores = self.taught.scores(embeddings, self.classifier).total[0]
        return self.calibration.probabilities(scores), self.calibration.z_scores(prototype_scores)

    def classify(self, embeddings: Tensor, threshold: float = PREDICT_THRESHOLD) -> list[Prediction]:
        """`predict`, for what `embed` returned."""
        predictions = []
        all_probabilities, z_scores = self.judge(embeddings)
        for probabilities, share in zip(all_probabilities, familiarity(z_scores).tolist(), strict=True):
            ranking = probabilities.argsort(descending=True, stable=True).tolist()
            scores = {self.classes[number]: float(probabilities[number]) for number in ranking}
            label = self.classes[ranking[0]] if share >= threshold else None
            predictions.append(Prediction(label, scores, share))
        return predictions

    def save(self, path: str | PathLike[str], *, thumbnails: bool = True) -> None:
        """Write one file, which works elsewhere without the example clips."""
        model = self.model
        header = RecognizerHeader(
            model=model.name,
            model_sha256=model.sha256,
            settings=model.settings,
            precision=model.encoder.precision,
            classifier=self._classifier_setting,
            calibration=self.calibration,
            examples=[example.record for example in self.examples],
        )
        examples = self.examples if thumbnails else [replace(example, thumbnails=None) for example in self.examples]
        StoredRecognizer(header, examples, {} if model.run else model.head_state, self.taught.name_vectors).save(
            Path(path)
        )

    @classmethod
    def load(
        cls, path: str | PathLike[str], model: str | Path | None = None, *, device: str = "auto"
    ) -> "ActionRecognizer":
        """`model` says where the same weights now lie, if they were a folder that has moved."""
        stored = StoredRecognizer.load(Path(path))
        loaded = _same_model(stored, Path(path), model, device)
        return cls(loaded, stored.examples, stored.header.classifier, stored.name_vectors, stored.header.calibration)


def _classes_of(examples: Sequence[Example]) -> list[str]:
    return sorted({example.record.label for example in examples})


def _unless_error(result: T | VideoError) -> T:
    if isinstance(result, VideoError):
        raise result
    return result


def _same_model(stored: StoredRecognizer, path: Path, location: str | Path | None, device: str) -> VideoModel:
    header = stored.header
    if location is None and Path(header.model).is_absolute() and not Path(header.model).is_dir():
        raise CpdeError(
            f"{path} was made with the model in {header.model}, which is not on this machine. "
            "Copy that folder here, and name it with --model."
        )
    model = load_model(location or header.model, device)
    if model.sha256 != header.model_sha256:
        raise CpdeError(
            f"{path} was made with {header.model} (hash {header.model_sha256[:12]}), but the weights of {model.name} "
            f"differ (hash {model.sha256[:12]}). Name the original weights with --model, or learn again."
        )
    # Only the presets are shown to give features that agree in both precisions.
    if not model.encoder.preset:
        model.encoder.precision = header.precision
    return replace(model, settings=header.settings, head_state=model.head_state if model.run else stored.head_state)
