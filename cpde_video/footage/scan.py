"""Finding the taught actions in a long video."""

import itertools
import statistics
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.parallel import batched
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoRange
from cpde_video.features.model import VideoModel
from cpde_video.reporting.timeline import Segment, Timeline

_SWITCH_COST_PER_STEP = 0.4


def scan_video(
    model: VideoModel,
    decoders: Decoders,
    judge: Callable[[Tensor], tuple[Tensor, Tensor]],
    classes: list[str],
    example_seconds: Sequence[float],
    video: str | PathLike[str] | VideoRange,
    threshold: float,
    window_seconds: float | None,
) -> Timeline:
    if window_seconds is not None and not 0.1 <= window_seconds <= 3600:
        raise CpdeError(f"The window must be from 0.1 to 3600 seconds, not {window_seconds}.")
    source = video if isinstance(video, VideoRange) else Path(video)
    path, length = Path(video.path if isinstance(video, VideoRange) else video), model.preprocessing.frames
    seconds = decoders.duration(path)
    step = min(window_seconds or min(max(statistics.median(example_seconds or [2.0]), 1), 5), seconds) / length
    segments = []
    for _, group in itertools.groupby(
        enumerate(decoders.grid(source, step, 1024)), lambda pair: pair[1].step - pair[0]
    ):
        steps, features = [], []
        for block in batched((frame for _, frame in group), length):
            steps += [frame.step for frame in block]
            pixels = [frame.pixels for frame in block] + [block[-1].pixels] * (length - len(block))
            features.append(model.encoder(model.inputs(model.preprocessing.shrink(Frames(pixels)))[None])[0])
        frames = torch.cat(features)
        starts = (torch.arange(len(steps)) - length // 2).clamp(0, max(0, len(steps) - length))
        probabilities, z_scores = judge(model.embed(frames[start : start + length] for start in starts))
        untaught = np.full(len(steps), float(torch.special.ndtri(torch.tensor(float(threshold)))))
        labels = best_path(
            np.column_stack([z_scores, untaught]), np.full(len(steps) - 1, _SWITCH_COST_PER_STEP * length)
        )
        start = 0
        for label, run in itertools.groupby(labels):
            end = start + len(list(run))
            if label < len(classes):
                times = steps[start] * step, min(seconds, (steps[end - 1] + 1) * step)
                segments.append(Segment(*times, classes[label], float(probabilities[start:end, label].mean())))
            start = end
    return Timeline(seconds, segments, path)


def best_path(gains: np.ndarray, switch_costs: np.ndarray) -> list[int]:
    """The label for each step of `gains` [steps, labels] that gains most in all, by Viterbi's algorithm."""
    totals, origins = gains[0], []
    for gain, switch_cost in zip(gains[1:], switch_costs, strict=True):
        stays = totals >= totals.max() - switch_cost
        origins.append(np.where(stays, np.arange(len(gain)), totals.argmax()))
        totals = np.maximum(totals, totals.max() - switch_cost) + gain
    path = [int(totals.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]
