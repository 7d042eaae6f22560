"""Why a clip got its label."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.cpde.head import HeadSettings
from cpde_core.fewshot.attribution import ScoreParts, blend, classes_built_on, occlusion, split_score
from cpde_core.reports.pages import as_picture, overlay, write_page
from cpde_video.decoding.clip import Clip
from cpde_video.features.heatmaps import TracedFrames
from cpde_video.features.model import VideoModel
from cpde_video.recognition.storage import Example

if TYPE_CHECKING:
    from cpde_video.recognition.recognizer import ActionRecognizer, Prediction

_PRIMITIVES_SHOWN = 6


@dataclass(frozen=True)
class Match:
    """The nearest example of a class."""

    label: str
    name: str
    frames: list[np.ndarray]  # empty without thumbnails


@dataclass(frozen=True)
class Primitive:
    name: str
    contribution: float
    influence: float
    on_clip: np.ndarray
    on_example: np.ndarray | None
    learned_from: list[str] | None  # known classes, for a trained model


@dataclass(frozen=True)
class Explanation:
    prediction: "Prediction"
    winner: str
    score: float  # the primitives' contributions plus the remainders
    primitives: list[Primitive]
    remainders: dict[str, float]
    frames: list[np.ndarray]
    heat: Tensor  # [T, h, w]
    frame_shares: list[float]  # add up to 1, or to −1 where the evidence is against even the best class
    matches: list[Match]

    @property
    def heated_frames(self) -> list[np.ndarray]:
        return [
            overlay(frame, heat, float(self.heat.max())) for frame, heat in zip(self.frames, self.heat, strict=True)
        ]

    def save(self, path: str | Path, name: str = "A clip") -> None:
        """Write one page that opens offline."""
        write_page(Path(path), Path(__file__).with_name("templates") / "explanation.html", why=self, name=name)


class TracedClip:
    """A clip's frames and embedding, from which any direction in the embedding can be traced to places."""

    def __init__(self, model: VideoModel, clip: Clip) -> None:
        self.inputs = model.encoder.inputs(clip).to(model.encoder.device)
        self.frames = [as_picture(frame) for frame in self.inputs]
        self.traced = TracedFrames(model.encoder.backbone, self.inputs)
        self.features = self.traced.features.detach()
        self.embedding = model.embed([self.traced.features])[0]

    def heat(self, direction: Tensor) -> Tensor:
        return self.traced.heatmap(self.embedding @ direction)

    def strongest_frame(self, direction: Tensor) -> np.ndarray:
        heat = self.heat(direction)
        number = int(heat.flatten(1).amax(1).argmax())
        return overlay(self.frames[number], heat[number])


@torch.enable_grad()
def explain_clip(recognizer: "ActionRecognizer", clip: Clip, threshold: float) -> Explanation:
    model = recognizer.model
    query = TracedClip(model, clip)
    embedding = query.embedding.detach()
    [prediction] = recognizer.classify(embedding[None], threshold)
    winner, runner_up, *_ = prediction.scores
    parts = split_score(recognizer.taught, embedding, recognizer.classes.index(winner), recognizer.classifier)
    nearest = [_nearest_example(recognizer, embedding, label) for label in (winner, runner_up)]
    example = TracedClip(model, nearest[0].thumbnails) if nearest[0].thumbnails else None
    primitives = _primitives(model, parts, query, example)
    shown = sum(primitive.contribution for primitive in primitives)
    remainders = {f"The other {len(embedding) - len(primitives):,} channels": float(parts.channels.sum()) - shown}
    if recognizer.taught.name_vectors is not None:
        remainders["The class's name"] = parts.names
    if recognizer.classifier == "logistic":
        remainders["The intercept"] = parts.intercept
    by_frame = model.head.shares(query.features[None])[0] @ parts.weights

    def evidence(frames: Tensor) -> Tensor:
        return model.head.shares(model.encoder.backbone(frames).float().cpu()[None])[0] @ parts.weights

    return Explanation(
        prediction=prediction,
        winner=winner,
        score=parts.total,
        primitives=primitives,
        remainders=remainders,
        frames=query.frames,
        # The gradient is sharp but sees only small changes; occlusion is coarse but sees what a part is worth.
        heat=blend([query.heat(parts.weights), occlusion(query.inputs, evidence)]),
        frame_shares=(by_frame / by_frame.sum().abs()).nan_to_num(1 / len(by_frame)).tolist(),
        matches=[_match(model, each) for each in nearest],
    )


def _nearest_example(recognizer: "ActionRecognizer", embedding: Tensor, label: str) -> Example:
    main = len(embedding) - recognizer.taught.optional_channels
    similarities = F.cosine_similarity(recognizer.taught.embeddings[:, :main], embedding[None, :main])
    is_other = recognizer.taught.targets != recognizer.classes.index(label)
    return recognizer.examples[int(similarities.masked_fill(is_other, -torch.inf).argmax())]


def _match(model: VideoModel, example: Example) -> Match:
    frames = [as_picture(frame) for frame in model.encoder.inputs(example.thumbnails)] if example.thumbnails else []
    return Match(example.record.label, example.record.name, frames)


def _primitives(model: VideoModel, parts: ScoreParts, query: TracedClip, example: TracedClip | None) -> list[Primitive]:
    primitives = []
    for channel in parts.channels.argsort(descending=True)[:_PRIMITIVES_SHOWN].tolist():
        sign = float(query.embedding.detach()[channel].sign())
        direction = sign * F.one_hot(torch.tensor(channel), len(parts.channels)).float()
        primitives.append(
            Primitive(
                name=model.head.describe(channel),
                contribution=float(parts.channels[channel]),
                influence=float(parts.channels[channel] / parts.channels.sum().abs()),
                on_clip=query.strongest_frame(direction),
                on_example=example.strongest_frame(direction) if example else None,
                learned_from=_learned_from(model, model.head.primitive_of(channel, sign)),
            )
        )
    return primitives


def _learned_from(model: VideoModel, primitive: int | None) -> list[str] | None:
    if model.run is None or model.class_weights is None or primitive is None:
        return None
    top = model.run.setting("head", HeadSettings).er.top
    return [model.run.header.classes[number] for number in classes_built_on(model.class_weights, primitive, top)]
