"""Finding the taught actions in a long video."""

import itertools
import math
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from pytorchvideo.data import UniformClipSampler
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.parallel import batched
from cpde_core.reports.progress import progress
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.grid import grid_frames, video_seconds
from cpde_video.decoding.source import VideoError
from cpde_video.decoding.worker import Worker
from cpde_video.recognition.defaults import check_threshold

if TYPE_CHECKING:
    from cpde_video.recognition.recognizer import ActionRecognizer

_SHORTEST_WINDOW_SECONDS, _LONGEST_WINDOW_SECONDS = 1.0, 5.0
# A change of label must gain this many standard deviations for each step of a window, which stops flicker.
_SWITCH_COST_PER_STEP = 0.4


@dataclass(frozen=True)
class Segment:
    start_seconds: float
    end_seconds: float
    label: str
    score: float  # the label's mean probability


@dataclass(frozen=True)
class Timeline:
    seconds: float
    segments: list[Segment]  # in order; the gaps between them are untaught


def scan_video(
    recognizer: "ActionRecognizer",
    video: str | PathLike[str],
    threshold: float,
    window_seconds: float | None,
) -> Timeline:
    """See `ActionRecognizer.scan`."""
    check_threshold(threshold)
    if window_seconds is not None and not 0.1 <= window_seconds <= 3600:
        raise CpdeError(f"The window must be from 0.1 to 3600 seconds, not {window_seconds}.")
    model, path = recognizer.model, Path(video)
    length = model.settings.frames
    with Worker() as worker:
        seconds = worker.call(video_seconds, path)
        if not seconds:
            raise VideoError(path, "no frame can be decoded.")
        # Windows are one step apart, so every frame is embedded once and serves `length` windows.
        step = min(window_seconds or _usual_window(recognizer), seconds) / length
        jpegs = worker.stream(grid_frames, path, step, model.settings.short_side)
        count = round(seconds / step)
        chunks = model.encoder.encode((Clip(tuple(chunk)) for chunk in batched(jpegs, length)), -(-count // length))
        frames = progress(itertools.chain.from_iterable(chunks), "Scanning", "frames", total=count)
        verdicts = [_judge(recognizer, torch.stack(windows)) for windows in batched(_windows(frames, length), 64)]
    if not verdicts:
        raise VideoError(path, "too few of its frames can be decoded.")
    # Each step takes the verdict of the window centred on it, or of the nearest one.
    probabilities, z_scores, continuity = (
        np.pad(torch.cat(parts).numpy(), ((length // 2, (length - 1) // 2), (0, 0)), "edge")
        for parts in zip(*verdicts, strict=True)
    )
    # A damaged tail makes the video shorter than its packets say.
    seconds = seconds if len(z_scores) >= count - 1 else len(z_scores) * step
    untaught = np.full(len(z_scores), float(torch.special.ndtri(torch.tensor(float(threshold)))))
    # Labels change most readily where the picture does, as at a cut.
    costs = _SWITCH_COST_PER_STEP * length * (continuity[1:, 0] / max(np.median(continuity), 1e-3)).clip(0, 1.5)
    labels = best_path(np.column_stack([z_scores, untaught]), costs)
    segments, start = [], 0
    for label, run in itertools.groupby(labels):
        end = start + len(list(run))
        if label < len(recognizer.classes):
            times = start * step, seconds if end == len(labels) else end * step
            segments.append(Segment(*times, recognizer.classes[label], float(probabilities[start:end, label].mean())))
        start = end
    return Timeline(seconds, segments)


def _judge(recognizer: "ActionRecognizer", windows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each window's probabilities and z_scores, and how like its middle frame is to the one before."""
    middle = windows.shape[1] // 2
    before, after = recognizer.model.head.frame_vectors(windows[:, [middle - 1, middle]]).unbind(1)
    return *recognizer.judge(recognizer.model.embed(windows)), torch.cosine_similarity(before, after)[:, None]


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


def _usual_window(recognizer: "ActionRecognizer") -> float:
    """As long as the examples, within bounds: longer windows blur where one action ends."""
    lengths = [example.record.seconds for example in recognizer.examples if example.record.seconds]
    return min(max(statistics.median(lengths or [2.0]), _SHORTEST_WINDOW_SECONDS), _LONGEST_WINDOW_SECONDS)


def _windows(frames: Iterable[Tensor], length: int) -> Iterator[Tensor]:
    """The sampler counts in steps, and is told of no end, as only decoding finds the true one."""
    sampler = UniformClipSampler(length, stride=1)
    window = sampler(0, math.inf, {})
    recent: deque[Tensor] = deque(maxlen=length)
    for seen, frame in enumerate(frames, 1):
        recent.append(frame)
        if seen == window.clip_end_sec:
            yield torch.stack(list(recent))
            window = sampler(window.clip_end_sec, math.inf, {})
