"""Why a clip got its label."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cpde_core.cpde.head import HeadSettings
from cpde_core.fewshot.attribution import ScoreParts, blend, classes_built_on, occlusion, split_score
from cpde_core.fewshot.views import View, split_views
from cpde_core.reports.pages import as_picture
from cpde_video.decoding.frames import Frames
from cpde_video.features.model import VideoModel
from cpde_video.features.traced_clip import TracedClip
from cpde_video.recognition.classifier import ClipClassifier
from cpde_video.recognition.examples import Example
from cpde_video.recognition.explanation import Explanation, Match, Primitive
from cpde_video.recognition.playback import Playback, spotlight

_PRIMITIVES_SHOWN = 6


@torch.enable_grad()
def explain_clip(
    model: VideoModel,
    classifier: ClipClassifier,
    examples: Sequence[Example],
    frames: Frames,
    footage: Frames,
    threshold: float,
) -> Explanation:
    """`frames` are those that the model takes, and `footage` more of the same clip, to be played."""
    clip = model.preprocessing.shrink(frames)
    query, support_set = TracedClip(model, clip), classifier.support_set
    # The answer is that of `predict`, whose runtime may round otherwise than the traced network.
    features = model.encoder(query.inputs[None])[0]
    [embedding] = model.embed([features])
    [prediction] = classifier.classify(embedding[None], threshold)
    winner = next(iter(prediction.scores))
    target = classifier.classes.index(winner)
    parts = split_score(support_set, embedding, target)
    score = float(support_set.scores(embedding[None]).total[0, target])

    ranking = support_set.cosines(embedding[None])[0].argsort(descending=True).tolist()
    nearest = [
        next(examples[row] for row in ranking if examples[row].label == label) for label in list(prediction.scores)[:2]
    ]
    example = TracedClip(model, nearest[0].thumbnails) if nearest[0].thumbnails else None
    primitives = _primitives(model, parts, embedding, query, example)
    by_view = {name: float(part.sum()) for name, part in split_views(parts.channels, model.head.views).items()}
    remainders = {"The other channels": sum(by_view.values()) - sum(each.contribution for each in primitives)}
    if support_set.names is not None:
        remainders["The class's name"] = parts.name
    if support_set.classifier == "logistic":
        remainders["The intercept"] = parts.intercept

    def evidence(inputs: Tensor) -> Tensor:
        return model.head.frame_contributions(model.encoder(inputs[None])[0], parts.weights)

    by_frame = model.head.frame_contributions(features, parts.weights)
    is_blank, is_frozen = classifier.vetoes.reasons(embedding[None])
    return Explanation(
        prediction=prediction,
        veto="blank" if is_blank else "frozen" if is_frozen else None,
        winner=winner,
        score=score,
        view_contributions={name: by_view[name] for name in support_set.view_weights},
        primitives=primitives,
        remainders=remainders,
        playback=spotlight(model.preprocessing, frames, footage),
        frames=query.frames,
        # The gradient is sharp but sees only small changes; occlusion is coarse but sees what a part is worth.
        heat=blend([query.heat(parts.weights), occlusion(query.inputs, evidence)]),
        frame_shares=(by_frame / max(abs(score - parts.offset), 1e-9)).tolist(),
        matches=[_match(model, each) for each in nearest],
    )


def _match(model: VideoModel, example: Example) -> Match:
    pictures: list[np.ndarray] = []
    if example.thumbnails:
        pictures = [as_picture(frame) for frame in model.inputs(example.thumbnails)]
    return Match(str(example.label), example.name, Playback(pictures, example.seconds))


def _primitives(
    model: VideoModel, parts: ScoreParts, embedding: Tensor, query: TracedClip, example: TracedClip | None
) -> list[Primitive]:
    """In a view with rows, a primitive is one channel in all of them."""
    views = model.head.views
    contributions = split_views(parts.channels, views)
    candidates = [
        (value, view, channel)
        for view in views
        for value, channel in _largest(_by_channel(view, contributions[view.name]).sum(0))
    ]
    primitives = []
    for contribution, view, channel in sorted(candidates, key=lambda each: -each[0])[:_PRIMITIVES_SHOWN]:
        mask = torch.zeros_like(embedding)
        _by_channel(view, split_views(mask, views)[view.name])[:, channel] = 1
        direction = mask * embedding
        primitives.append(
            Primitive(
                name=f"{view.name} of channel {channel}",
                contribution=contribution,
                influence=contribution / max(abs(float(parts.channels.sum())), 1e-9),
                on_clip=query.strongest_frame(direction),
                on_example=example.strongest_frame(direction) if example else None,
                learned_from=_learned_from(model, model.head.primitive_of(view.name, channel, float(direction.sum()))),
            )
        )
    return primitives


def _by_channel(view: View, values: Tensor) -> Tensor:
    return values.view(view.rows or 1, -1)


def _largest(values: Tensor) -> list[tuple[float, int]]:
    top = values.topk(min(_PRIMITIVES_SHOWN, len(values)))
    return list(zip(top.values.tolist(), top.indices.tolist(), strict=True))


def _learned_from(model: VideoModel, primitive: int | None) -> list[str] | None:
    if model.run is None or model.class_weights is None or primitive is None:
        return None
    top = model.run.setting("head", HeadSettings).er.top
    return [model.run.header.classes[number] for number in classes_built_on(model.class_weights, primitive, top)]
