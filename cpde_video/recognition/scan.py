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

import torch
import torch.nn.functional as F
from pytorchvideo.data import UniformClipSampler
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.parallel import batched
from cpde_core.progress import progress
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.grid import grid_frames, video_seconds
from cpde_video.decoding.source import VideoError
from cpde_video.decoding.worker import Worker
from cpde_video.recognition.defaults import check_threshold

if TYPE_CHECKING:
    from cpde_video.recognition.recognizer import ActionRecognizer

_SHORTEST_WINDOW_SECONDS, _LONGEST_WINDOW_SECONDS = 1.0, 5.0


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
        verdicts = [
            torch.column_stack(recognizer.judge(model.embed(windows)))
            for windows in batched(_windows(frames, length), 64)
        ]
    if not verdicts:
        raise VideoError(path, "too few of its frames can be decoded.")
    per_step = _spread_over_steps(torch.cat(verdicts), length)
    # A damaged tail makes the video shorter than its packets say.
    seconds = seconds if len(per_step) >= count - 1 else len(per_step) * step
    return Timeline(seconds, _segments(per_step, recognizer.classes, threshold, step, seconds, math.ceil(length / 2)))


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


def _spread_over_steps(verdicts: Tensor, length: int) -> Tensor:
    """[windows, values] → [steps, values]: each step takes the mean of the windows that cover it."""
    kernel = torch.ones(1, 1, length, dtype=verdicts.dtype)
    sums, counts = (
        F.conv_transpose1d(each.T[:, None], kernel)[:, 0].T for each in (verdicts, torch.ones_like(verdicts))
    )
    return sums / counts


def _segments(
    per_step: Tensor, classes: list[str], threshold: float, step: float, seconds: float, fewest_steps: int
) -> list[Segment]:
    probabilities, familiarity = per_step[:, :-1], per_step[:, -1]
    labels = torch.where(familiarity >= threshold, probabilities.argmax(1), -1)
    # A run much shorter than a window is a flicker, and takes the label of the run before it.
    values, lengths = labels.unique_consecutive(return_counts=True)
    for number in range(1, len(values) - 1):
        if lengths[number] < fewest_steps:
            values[number] = values[number - 1]
    values, lengths = values.repeat_interleave(lengths).unique_consecutive(return_counts=True)
    segments = []
    for label, (start, end) in zip(values.tolist(), itertools.pairwise([0, *lengths.cumsum(0).tolist()]), strict=True):
        if label >= 0:
            end_seconds = seconds if end == len(labels) else end * step
            segments.append(
                Segment(start * step, end_seconds, classes[label], float(probabilities[start:end, label].mean()))
            )
    return segments
