"""One take of a stream, through the blocks, scanner and segmenter of a scan."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor

from cpde_video.decoding.frames import GridFrame
from cpde_video.features.model import VideoModel
from cpde_video.footage.blocks import BlockMaker
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.segmenter import Segmenter
from cpde_video.footage.takes import Take
from cpde_video.live.events import Event
from cpde_video.reporting.timeline import Segment


class Follower:
    """Takes frames of one size at consecutive steps. It keeps only the features that steps to come will need."""

    def __init__(self, model: VideoModel, scanner: Scanner, threshold: float, lag_steps: int, first: GridFrame) -> None:
        self._model, self._scanner, self._make_block = model, scanner, BlockMaker(model)
        segmenter = partial(Segmenter, actions=scanner.actions, threshold=threshold, lag_steps=lag_steps)
        self._segmenters = list(map(segmenter, scanner.tracks))
        self.shape, self.next_step = first.pixels.shape, first.step
        self._frames: list[GridFrame] = []
        self._encoded = self._features = self._signs = torch.empty(0)
        self._first_kept = self._first_unjudged = first.step
        self.foreign_steps = 0  # judged in a row, in a scene that the marks say nothing of
        self._begun: set[tuple[str, float]] = set()

    def push(self, frame: GridFrame) -> list[Event]:
        self._frames.append(frame)
        self.next_step += 1
        if self.next_step % self._model.preprocessing.frames:
            return []
        self._encode()
        return self._events(self._judge(self.next_step - self._scanner.context_steps[1]))

    def finish(self) -> list[Event]:
        if self._frames:
            self._encode()
        ended = self._judge(self.next_step)
        return self._events(ended + [segment for segmenter in self._segmenters for segment in segmenter.finish()])

    def _encode(self) -> None:
        block, self._frames = self._make_block(self._frames), []
        if not block.is_repeat:
            [self._encoded] = self._model.encoder(block.inputs[None])
        first = max(self._first_kept, self._first_unjudged - self._scanner.context_steps[0])

        def extended(rows: Tensor, new: Tensor) -> Tensor:
            return torch.cat([rows[first - self._first_kept :], new[: len(block.cells)]])

        self._features, self._signs = extended(self._features, self._encoded), extended(self._signs, block.signs)
        self._first_kept = first

    def _judge(self, stop: int) -> list[Segment]:
        """The steps before `stop`. Returns the segments that have ended."""
        if not (rows := range(self._first_unjudged - self._first_kept, stop - self._first_kept)):
            return []
        take = Take.of(self._first_kept, self._features, self._signs, self._model.encoder.backbone.layout)
        evidence, self._first_unjudged = self._scanner.evidence(take, rows), stop
        self.foreign_steps = self.foreign_steps + len(rows) if evidence.foreign_steps == len(rows) else 0
        return [segment for segmenter in self._segmenters for segment in segmenter.push(evidence)]

    def _events(self, ended: list[Segment]) -> list[Event]:
        ongoing = [segmenter.ongoing for segmenter in self._segmenters if segmenter.ongoing]
        new = [each for each in ended + ongoing if (each.label, each.start_seconds) not in self._begun]
        self._begun = {(each.label, each.start_seconds) for each in ongoing}
        return _in_order(ended, new)


def _in_order(ended: Iterable[Segment], begun: Iterable[Segment]) -> list[Event]:
    """Where one action gives way to another, the end comes first."""
    events = [Event(each.label, each.start_seconds, each.end_seconds, each.score) for each in ended]
    events += [Event(each.label, each.start_seconds, None, each.score) for each in begun]
    return sorted(events, key=lambda event: event.seconds)
