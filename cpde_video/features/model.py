"""A video model: preprocessing, a backbone and a temporal head."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.fewshot.calibration import CalibrationPriors
from cpde_core.fewshot.classifiers import ClassifierName
from cpde_core.fewshot.names import ClassNames
from cpde_core.parallel import batched
from cpde_core.reports.progress import progress
from cpde_core.training.runs import Run
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.source import VideoError
from cpde_video.features.class_names import text_features
from cpde_video.features.constants import load_constants
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.feature_cache import FeatureCache
from cpde_video.features.heads.base import TemporalHead
from cpde_video.features.heads.statistics import StatisticsHead
from cpde_video.features.lanes import in_lanes, one_thread
from cpde_video.features.preprocessing import Preprocessing

T = TypeVar("T")

Encoded = tuple[Clip, Tensor] | VideoError

_CLIPS_PER_HEAD_BATCH = 256


@dataclass(frozen=True)
class VideoModel:
    """Made by `load_model`. Threads may share it."""

    name: str  # finds this model again from any working folder
    sha256: str  # of the weights file; for a run, of its own together with its backbone's
    preprocessing: Preprocessing
    encoder: FrameEncoder
    head: TemporalHead
    classifier: ClassifierName  # the default for new classes
    run: Run | None = None
    class_weights: Tensor | None = None  # a run's, over its training classes: [classes, primitives]

    def inputs(self, clip: Clip) -> Tensor:
        """What the backbone sees, [T, 3, size, size]."""
        return self.preprocessing.inputs(clip, self.encoder.backbone.size)

    def encode(
        self, sources: Sequence[T], read: Callable[[T], Clip], cached: bool, quiet: bool = False
    ) -> Generator[Encoded, None, None]:
        """`read` each source, on all cores, and yield it with its frame features [T, D], or else its error."""
        cache = FeatureCache(self.encoder, self.preprocessing) if cached else None
        batches = list(batched(sources, self.encoder.batch_size))
        results = in_lanes(lambda batch: self._encode_batch(batch, read, cache), batches, len(batches))
        with closing(results):
            flat = (result for batch in results for result in batch)
            yield from (
                progress(flat, "Embedding", "clips", total=len(sources)) if len(sources) > 1 and not quiet else flat
            )

    def embed(self, features: Iterable[Tensor]) -> Tensor:
        """Frame features, each [T, D] → embeddings [N, channels]."""
        embeddings = [self.head(torch.stack(batch)) for batch in batched(features, _CLIPS_PER_HEAD_BATCH)]
        return torch.cat(embeddings) if embeddings else torch.empty(0, sum(view.channels for view in self.head.views))

    def frame_vectors(self, features: Tensor) -> Tensor:
        """Single frames [T, D], in the form in which they compare best."""
        pooled = self.encoder.backbone.layout.split(features).pooled
        return self.head.frame_vectors(pooled) if isinstance(self.head, StatisticsHead) else pooled

    @property
    def calibration_priors(self) -> CalibrationPriors:
        return self.head.recipe.calibration if isinstance(self.head, StatisticsHead) else CalibrationPriors()

    @property
    def reads_names(self) -> bool:
        has_priors = isinstance(self.head, StatisticsHead) and self.head.recipe.names is not None
        return has_priors and self.encoder.preset is not None and self.encoder.backbone.reads_text

    def name_vectors(self, names: Sequence[str]) -> Tensor:
        if not (self.reads_names and isinstance(self.head, StatisticsHead)):
            raise CpdeError("Class names can be used only with xclip or siglip, or a kinetics_modern run on them.")
        centre = load_constants(self.encoder).text_centre
        assert centre is not None
        return self.head.name_vectors(text_features(self.encoder.backbone, names) - centre)

    def class_names(self, name_vectors: Tensor) -> ClassNames:
        if not isinstance(self.head, StatisticsHead) or self.head.recipe.names is None:
            raise CpdeError(f"{self.name} does not read class names.")
        return ClassNames(name_vectors, self.head.recipe.names)

    def _encode_batch(self, sources: list[T], read: Callable[[T], Clip], cache: FeatureCache | None) -> list[Encoded]:
        results = [_attempt(read, source) for source in sources]
        clips = {clip.digest(): clip for clip in results if isinstance(clip, Clip)}
        features = {digest: known for digest in clips if cache and (known := cache.get(digest)) is not None}
        if new := [digest for digest in clips if digest not in features]:
            with one_thread():
                inputs = torch.stack([self.inputs(clips[digest]) for digest in new])
            features |= (computed := dict(zip(new, self.encoder(inputs), strict=True)))
            if cache:
                cache.update(computed)
        return [(each, features[each.digest()]) if isinstance(each, Clip) else each for each in results]


def unless_error(result: T | VideoError) -> T:
    if isinstance(result, VideoError):
        raise result
    return result


def _attempt(read: Callable[[T], Clip], source: T) -> Clip | VideoError:
    try:
        return read(source)
    except VideoError as error:
        return error
