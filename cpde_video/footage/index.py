"""The features of a whole video: made once, kept in the cache, and readable while they are being made."""

import itertools
import logging
import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.io.cache import trim_cache
from cpde_core.reports.progress import progress
from cpde_core.reports.text import printable
from cpde_video.decoding.faults import span_of
from cpde_video.decoding.frames import Frames, GridFrame
from cpde_video.decoding.source import VideoError, VideoRange
from cpde_video.features.model import VideoModel
from cpde_video.footage.blocks import Block, blocks_of, encode_blocks, longest_side_for
from cpde_video.footage.pages import IndexState, Pages
from cpde_video.footage.reading import read_footage
from cpde_video.footage.takes import STEPS_PER_SECOND, Take
from cpde_video.footage.videos import Video, as_source, path_of

logger = logging.getLogger(__name__)

_PAGES_BETWEEN_TRIMS = 64


@dataclass(frozen=True)
class FootageIndex:
    """As much of a video as had been indexed when this was made. Its features stay on disk until they are read."""

    path: Path
    seconds: float  # the video's length; 0 if nothing is indexed
    span: tuple[float, float]  # what was asked for, in seconds
    takes: tuple[Take, ...]
    warnings: tuple[str, ...] = ()
    is_complete: bool = True

    @classmethod
    def of(cls, pages: Pages, state: IndexState) -> Self:
        start, end = span_of(pages.source)
        span = max(start, 0), min(end, state.seconds)
        return cls(path_of(pages.source), state.seconds, span, pages.takes(state), state.warnings, state.is_complete)

    @property
    def indexed_seconds(self) -> float:
        """The time in the video up to which it is indexed."""
        if self.is_complete:
            return self.span[1]
        return self.takes[-1].steps.stop / STEPS_PER_SECOND if self.takes else 0


def cached_index(model: VideoModel, video: Video) -> FootageIndex:
    """What the cache holds now, which may be nothing. It decodes nothing, and never waits for indexing."""
    pages = Pages(model, as_source(video))
    return FootageIndex.of(pages, pages.state())


def index_video(
    model: VideoModel, video: Video, on_progress: Callable[[FootageIndex], object] | None = None
) -> FootageIndex:
    """Index what is not yet cached. A bad file raises `VideoError`.

    `on_progress` takes the place of the progress bar. It is called with the index so far, about every 32 s of video,
    and may raise to cancel: the next call goes on from there.
    """
    pages = Pages(model, as_source(video))
    state = pages.state()
    for warning in state.warnings:
        logger.warning("%s", warning)
    index = FootageIndex.of(pages, state)
    if index.is_complete:
        return index
    name, done = printable(index.path.name), round(index.indexed_seconds)
    bar = progress(None, f"Indexing {name}", "s", initial=done, disable=on_progress is not None)
    with bar, closing(_write_pages(model, pages, state)) as states:
        for count, state in enumerate(states):
            index = FootageIndex.of(pages, state)
            if state.is_complete or count % _PAGES_BETWEEN_TRIMS == 0:
                trim_cache()
            bar.total = round(index.span[1])
            bar.update(round(index.indexed_seconds) - bar.n)
            if on_progress:
                on_progress(index)
    return index


def _write_pages(model: VideoModel, pages: Pages, state: IndexState) -> Generator[IndexState, None, None]:
    warnings = list(state.warnings)

    def warn(message: str) -> None:
        if message not in warnings:
            warnings.append(message)
            logger.warning("%s", message)

    # A page is written once the next has begun, so that the last is known to be the last.
    first_step = pages.steps * math.ceil(state.next_step / pages.steps)
    side = longest_side_for(model.preprocessing)
    with closing(read_footage(pages.source, 1 / STEPS_PER_SECOND, side, first_step, warn)) as decoded:
        seconds: float = next(decoded)
        frames = (_in_view(model, pages.source, frame) for frame in decoded)
        blocks = blocks_of(model, frames, torch.tensor(state.box) if state.box else None)
        count = math.ceil((seconds * STEPS_PER_SECOND - first_step) / model.preprocessing.frames)
        with closing(encode_blocks(model.encoder, blocks, count)) as encoded:
            groups = itertools.groupby(encoded, lambda pair: pair[0].first_step // pages.steps)
            following = next(groups, None)
            if following is None:
                raise VideoError(pages.source, "it has no picture to scan.")
            while following:
                number, group = following
                page, runs, box = _page(group, pages.steps, state.runs)
                following = next(groups, None)
                state = IndexState(
                    seconds=seconds, runs=runs, box=box, warnings=tuple(warnings), is_complete=following is None
                )
                pages.write(number, page, state)
                yield state


def _page(
    encoded: Iterable[tuple[Block, Tensor]], steps: int, runs: tuple[tuple[int, int], ...]
) -> tuple[Tensor, tuple[tuple[int, int], ...], tuple[int, ...]]:
    """The page's rows, the `runs` with its steps added, and its last crop."""
    page = None
    for block, features in encoded:
        first, stop, rows = block.first_step, block.first_step + len(features), torch.cat([features, block.signs], 1)
        page = torch.zeros(steps, rows.shape[1]) if page is None else page
        page[first % steps :][: len(rows)] = rows
        runs = (*runs[:-1], (runs[-1][0], stop)) if runs and runs[-1][1] == first else (*runs, (first, stop))
    assert page is not None
    return page, runs, tuple(block.box.tolist())


def _in_view(model: VideoModel, source: Path | VideoRange, frame: GridFrame) -> GridFrame:
    """A video that the region misses is a bad file like any other."""
    try:
        model.preprocessing.watched(Frames([frame.pixels]))
    except CpdeError as error:
        raise VideoError(source, str(error)) from error
    return frame
