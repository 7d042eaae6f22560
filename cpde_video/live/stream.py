"""`ActionStream`: push frames with their times, and get events back."""

import logging
import math
from dataclasses import replace

import numpy as np
import torch
from PIL import Image

from cpde_core.errors import CpdeError
from cpde_video.decoding.frames import Frames, GridFrame
from cpde_video.features.inputs import Picture, as_pixels
from cpde_video.features.model import VideoModel
from cpde_video.footage.scanner import ANOTHER_SCENE, Scanner
from cpde_video.footage.settings import STEPS_PER_SECOND, check_threshold, is_within
from cpde_video.live.events import Event
from cpde_video.live.follower import Follower
from cpde_video.live.pacing import MAX_GAP_SECONDS, Pacer

logger = logging.getLogger(__name__)

MAX_LAG_SECONDS = 600
# Far past any date, and within what a float counts in steps.
MAX_TIME_SECONDS = 1e11
# How long the segmenter may change its mind about a step.
_SETTLING_STEPS = 8
_GAPS_BEFORE_WARNING, _FOREIGN_STEPS_BEFORE_WARNING = 10, 32


class ActionStream:
    """Make one with `ActionRecognizer.stream`. It follows one camera, for one thread at a time.

    Attributes:
        lag_seconds: An event is returned no later than with the first frame that is so long after it.
    """

    def __init__(self, model: VideoModel, scanner: Scanner, threshold: float, lag_seconds: float | None) -> None:
        check_threshold(threshold)
        self._model, self._scanner, self._threshold = model, scanner, threshold
        # A step waits for the steps that its window needs, and the last of those for the rest of its block.
        least = (scanner.context_steps[1] + model.preprocessing.frames) / STEPS_PER_SECOND
        self.lag_seconds = least + _SETTLING_STEPS / STEPS_PER_SECOND if lag_seconds is None else lag_seconds
        most = least + MAX_LAG_SECONDS
        if not is_within(self.lag_seconds, least, most):
            raise CpdeError(f"This recogniser's lag can be from {least:g} to {most:g} seconds, not {lag_seconds!r}.")
        self._settling_steps = math.floor((self.lag_seconds - least) * STEPS_PER_SECOND)
        self._pacer: Pacer[np.ndarray] | None = None
        self._follower: Follower | None = None
        self._gaps_in_a_row, self._has_warned_of_scene = 0, False
        # The network is built on first need, which would hold up the first block for seconds.
        size = model.encoder.backbone.size
        model.encoder(torch.zeros(1, model.preprocessing.frames, 3, size, size))

    def push(self, frame: Picture, seconds: float) -> list[Event]:
        """Take an RGB array or a PIL image, with its time on any clock, and return the events that are now known.

        A gap or a jump of the clock ends the open actions. A frame that is refused changes nothing.
        """
        if not is_within(seconds, 0, MAX_TIME_SECONDS):
            raise CpdeError(f"A frame's time is in seconds, from 0 up, such as time.time() gives, not {seconds!r}.")
        # Cameras write their next frame into the same array.
        pixels, seconds = as_pixels(frame).copy(), float(seconds)
        self._check_region(pixels)
        if self._pacer and self._pacer.goes_on_at(seconds):
            self._gaps_in_a_row = 0
            return self._show(*self._pacer.push(pixels, seconds))
        self._count_gap()
        events = self.close()
        self._pacer = Pacer(pixels, seconds)
        return events

    def push_step(self, frame: GridFrame) -> list[Event]:
        """`push`, for a feed that has already chosen a frame for each step."""
        self._check_region(frame.pixels)
        follower, events = self._follower, []
        if not (follower and follower.next_step == frame.step and _is_same_view(follower.shape, frame.pixels.shape)):
            events = self._end_take()
            follower = Follower(self._model, self._scanner, self._threshold, self._settling_steps, frame)
            self._follower = follower
        if frame.pixels.shape != follower.shape:
            height, width, _ = follower.shape
            frame = replace(frame, pixels=np.array(Image.fromarray(frame.pixels).resize((width, height))))
        events += follower.push(frame)
        if follower.foreign_steps >= _FOREIGN_STEPS_BEFORE_WARNING and not self._has_warned_of_scene:
            self._has_warned_of_scene = True
            logger.warning("The stream %s", ANOTHER_SCENE)
        return events

    def close(self) -> list[Event]:
        """Judge the frames that wait, and end the open actions. A later `push` starts afresh."""
        pacer, self._pacer = self._pacer, None
        return (self._show(*pacer.finish()) if pacer else []) + self._end_take()

    def _show(self, pixels: np.ndarray, steps: range) -> list[Event]:
        return [event for step in steps for event in self.push_step(GridFrame(step, pixels))]

    def _end_take(self) -> list[Event]:
        follower, self._follower = self._follower, None
        return follower.finish() if follower else []

    def _check_region(self, pixels: np.ndarray) -> None:
        try:
            self._model.preprocessing.watched(Frames([pixels]))
        except CpdeError as error:
            raise CpdeError(f"Cannot watch this picture: {error}") from error

    def _count_gap(self) -> None:
        self._gaps_in_a_row += 1
        if self._gaps_in_a_row == _GAPS_BEFORE_WARNING:
            logger.warning("Nothing is found in frames over %g s apart. Are their times in seconds?", MAX_GAP_SECONDS)


def _is_same_view(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """A stream that adapts to its network changes its size and keeps its proportions."""
    return math.isclose(shape[0] / shape[1], other[0] / other[1], rel_tol=0.02)
