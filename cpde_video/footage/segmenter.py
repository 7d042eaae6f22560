"""Evidence into segments. A file and a stream differ only in how long a step may wait for its label."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch.nn.functional as F

from cpde_video.footage.evidence import Evidence, gain_of_none
from cpde_video.footage.takes import CHUNK_STEPS, STEPS_PER_SECOND
from cpde_video.footage.tracks import Track
from cpde_video.footage.viterbi import Viterbi
from cpde_video.reporting.timeline import Segment

_FILE_LAG_STEPS = 512


class Segmenter:
    """Follows one track through one take. `actions` name the columns of the evidence."""

    def __init__(
        self, track: Track, actions: Sequence[str], threshold: float, lag_steps: int = _FILE_LAG_STEPS
    ) -> None:
        self._labels, self._columns = track.actions, [actions.index(action) for action in track.actions]
        self._none, self._lag_steps = gain_of_none(threshold), lag_steps
        self._viterbi = Viterbi(track)
        self._waiting = np.empty((0, len(track.actions)))  # the scores of the steps that are not settled
        self._next_step = 0
        self.ongoing: Segment | None = None  # it has begun for certain, and ends no earlier than it says

    def push(self, evidence: Evidence) -> list[Segment]:
        """Take the next steps, and return the segments that are now known to have ended."""
        self._next_step = evidence.first_step - len(self._waiting)
        self._waiting = np.concatenate([self._waiting, evidence.scores[:, self._columns].numpy()])
        gains, ended = F.pad(evidence.gains[:, self._columns], (0, 1), value=self._none), []
        for chunk, continuity in zip(gains.split(CHUNK_STEPS), evidence.continuity.split(CHUNK_STEPS), strict=True):
            self._viterbi.push(chunk.numpy(), continuity.numpy())
            ended += self._settle(self._lag_steps)
        return ended

    def finish(self) -> list[Segment]:
        """The remaining segments, at the end of the take."""
        ended = [*self._settle(0), *filter(None, [self.ongoing])]
        self.ongoing = None
        return ended

    def _settle(self, lag_steps: int) -> list[Segment]:
        ended = []
        for state, run in itertools.groupby(self._viterbi.pop(lag_steps)):
            count, segment = len(list(run)), None
            if state < len(self._labels):
                start, end = self._next_step / STEPS_PER_SECOND, (self._next_step + count) / STEPS_PER_SECOND
                segment = Segment(
                    start, end, self._labels[state], float(self._waiting[:count, state].clip(0, 1).mean())
                )
            if self.ongoing and segment and self.ongoing.label == segment.label:
                segment = _joined(self.ongoing, segment)
            elif self.ongoing:
                ended.append(self.ongoing)
            self.ongoing, self._waiting, self._next_step = segment, self._waiting[count:], self._next_step + count
        return ended


def tidied(segments: Iterable[Segment], shortest_seconds: float, bridge_seconds: float) -> list[Segment]:
    """One track's segments with short gaps bridged and short segments dropped, which may leave new gaps to bridge."""
    kept = (each for each in _bridged(segments, bridge_seconds) if _seconds(each) >= shortest_seconds)
    return _bridged(kept, bridge_seconds)


def _bridged(segments: Iterable[Segment], seconds: float) -> list[Segment]:
    joined: list[Segment] = []
    for segment in segments:
        if joined and joined[-1].label == segment.label and segment.start_seconds - joined[-1].end_seconds <= seconds:
            joined[-1] = _joined(joined[-1], segment)
        else:
            joined.append(segment)
    return joined


def _joined(first: Segment, second: Segment) -> Segment:
    score = np.average([first.score, second.score], weights=[_seconds(first), _seconds(second)])
    return replace(first, end_seconds=second.end_seconds, score=float(score))


def _seconds(segment: Segment) -> float:
    return segment.end_seconds - segment.start_seconds
