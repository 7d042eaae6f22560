"""One video's features in the cache. They are stored a page at a time, each with the state to go on from."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from cpde_core.io.cache import Cache
from cpde_core.io.files import stamp
from cpde_core.settings import Settings
from cpde_video.decoding.faults import span_of
from cpde_video.decoding.frame_folder import frame_files
from cpde_video.decoding.source import VideoError, VideoRange
from cpde_video.features.model import VideoModel
from cpde_video.footage.blocks import page_steps_for
from cpde_video.footage.takes import STEPS_PER_SECOND, Take
from cpde_video.footage.videos import path_of

# Change this with anything that changes the features or signs of given frames.
_REVISION = 1
_STATE = "state"


class IndexState(Settings):
    seconds: float = 0  # the video's length
    runs: tuple[tuple[int, int], ...] = ()  # each take's first step, and the step after its last
    box: tuple[int, ...] | None = None  # the last block's crop
    warnings: tuple[str, ...] = ()
    is_complete: bool = False

    @property
    def next_step(self) -> int:
        return self.runs[-1][1] if self.runs else 0


class Pages:
    """Page p holds steps p·`steps` and on, in float16, with zeros where there is no picture."""

    def __init__(self, model: VideoModel, source: Path | VideoRange) -> None:
        self.source, path = source, path_of(source)
        self.steps = page_steps_for(model.preprocessing)
        layout = model.encoder.backbone.layout
        self._widths = {"pooled": layout.pooled, "others": layout.channels - layout.pooled, "signs": 2}
        keys = _REVISION, STEPS_PER_SECOND, model.encoder.cache_key, model.preprocessing.cache_key
        self._cache = Cache(f"footage-{path.name}", keys, _identity(path), span_of(source))
        self._unstored: dict[str, bytes] = {}

    def state(self) -> IndexState:
        stored = self._cache.get(_STATE)
        return IndexState.model_validate_json(stored) if stored else IndexState()

    def takes(self, state: IndexState) -> tuple[Take, ...]:
        return tuple(
            Take(first, **{part: _StoredRows(self, part, range(first, stop)) for part in self._widths})
            for first, stop in state.runs
        )

    def write(self, number: int, page: Tensor, state: IndexState) -> None:
        """`page` is [steps, D + 2], the features and then the signs. What the cache cannot take stays in memory."""
        limit = torch.finfo(torch.float16).max
        parts = page.clamp(-limit, limit).half().split(list(self._widths.values()), 1)
        blobs = {f"{name}/{number}": part.numpy().tobytes() for name, part in zip(self._widths, parts, strict=True)}
        # The stored state must never speak of a page that is not stored.
        is_intact = not self._unstored and self._follows(number, state)
        if not (is_intact and self._cache.update(blobs | {_STATE: state.model_dump_json().encode()})):
            self._unstored |= blobs

    def read(self, part: str, steps: range) -> Tensor:
        numbers = range(steps.start // self.steps, math.ceil(steps.stop / self.steps))
        keys = [f"{part}/{number}" for number in numbers]
        blobs = [self._unstored.get(key, stored) for key, stored in zip(keys, self._cache.get_all(keys), strict=True)]
        if None in blobs:
            self.discard()
            raise VideoError(self.source, "its features left the cache while they were in use. Try again.")
        rows = torch.frombuffer(bytearray().join(filter(None, blobs)), dtype=torch.float16)
        return rows.view(-1, self._widths[part])[steps.start % self.steps :][: len(steps)]

    def discard(self) -> None:
        self._cache.remove()

    def _follows(self, number: int, state: IndexState) -> bool:
        """False if the cache was cleared since the first page."""
        first = state.runs[0][0] // self.steps
        return number == first or self._cache.get(f"signs/{first}") is not None


@dataclass(frozen=True)
class _StoredRows:
    pages: Pages
    part: str
    steps: range

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, steps: slice) -> Tensor:
        return self.pages.read(self.part, self.steps[steps])


def _identity(path: Path) -> object:
    try:
        return path.resolve(), [stamp(file) for file in (frame_files(path) if path.is_dir() else [path])]
    except (OSError, ValueError):
        # The decoder says what is wrong with it.
        return path
