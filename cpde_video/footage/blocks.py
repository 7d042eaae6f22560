"""Footage goes through the backbone in blocks of as many frames as a clip has, each frame once."""

import itertools
import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from cpde_core.parallel import batched
from cpde_video.decoding.frames import Frames, GridFrame
from cpde_video.features.crop import cut_out
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.lanes import in_lanes
from cpde_video.features.model import VideoModel
from cpde_video.features.preprocessing import Preprocessing
from cpde_video.footage.signs import cells_of, signs_of

# A block repeats a picture if no cell differs from it by so many levels.
_STILL_LEVELS = 3
_MOVING_LEVELS, _MOVING_SHARE = 8, 0.01
# The crop is kept while it holds this share of what moves.
_HELD_SHARE = 0.8
_PAGE_STEPS = 128


@dataclass(frozen=True)
class Block:
    first_step: int
    inputs: Tensor  # [T, 3, size, size]; the last frame fills up a block that is short
    box: Tensor  # the crop, within the region
    cells: Tensor  # [steps, 3, 28, 28]
    is_repeat: bool = False  # it shows nothing but the still picture of the block before

    @classmethod
    def of(cls, model: VideoModel, frames: Sequence[GridFrame], held: Tensor | None) -> Self:
        """From at most T frames at consecutive steps. `held` is the `box` of the block before, if there is one."""
        preprocessing = model.preprocessing
        pictures = preprocessing.watched(Frames([frame.pixels for frame in frames])).pixels
        pixels = torch.from_numpy(np.stack([*pictures, *[pictures[-1]] * (preprocessing.frames - len(frames))]))
        box = preprocessing.box(pixels)
        if preprocessing.crop == "motion":
            box = _held_box(held, box, pixels)
        inputs = preprocessing.fitted(cut_out(pixels, box), model.encoder.backbone.size).float()
        return cls(frames[0].step, inputs, box, cells_of(inputs[: len(frames)]))

    @property
    def signs(self) -> Tensor:
        return signs_of(self.cells)


def longest_side_for(preprocessing: Preprocessing) -> int:
    """Frames are cropped before they are shrunk, and a region is given in the video's own pixels."""
    if preprocessing.region:
        return 2**14
    return 1920 if preprocessing.crop == "motion" else 4 * preprocessing.short_side


def page_steps_for(preprocessing: Preprocessing) -> int:
    """A page is a whole number of blocks."""
    return preprocessing.frames * math.ceil(_PAGE_STEPS / preprocessing.frames)


class BlockMaker:
    """Makes each block in the light of those before. None repeats one of another page, so resuming changes nothing."""

    def __init__(self, model: VideoModel, held: Tensor | None = None) -> None:
        self._model, self._held, self._page_steps = model, held, page_steps_for(model.preprocessing)
        self._still: Block | None = None

    def __call__(self, frames: Sequence[GridFrame]) -> Block:
        block, still, steps = Block.of(self._model, frames, self._held), self._still, self._page_steps
        self._held = block.box
        if still and still.first_step // steps == block.first_step // steps and _shows_only(block, still):
            return replace(block, is_repeat=True)
        self._still = block if _shows_only(block, block) else None
        return block


def blocks_of(model: VideoModel, frames: Iterable[GridFrame], held: Tensor | None) -> Iterator[Block]:
    """Blocks start at multiples of T and after gaps."""
    length, make_block = model.preprocessing.frames, BlockMaker(model, held)
    runs = itertools.groupby(enumerate(frames), lambda pair: (pair[1].step // length, pair[1].step - pair[0]))
    return (make_block([frame for _, frame in run]) for _, run in runs)


def encode_blocks(
    encoder: FrameEncoder, blocks: Iterable[Block], count: int
) -> Generator[tuple[Block, Tensor], None, None]:
    """Each of about `count` blocks with its features [steps, D], on all cores."""

    def encode(batch: list[Block]) -> tuple[list[Block], Iterator[Tensor]]:
        inputs = [block.inputs for block in batch if not block.is_repeat]
        return batch, iter(encoder(torch.stack(inputs)) if inputs else ())

    features = torch.empty(0)
    with closing(in_lanes(encode, batched(blocks, encoder.batch_size), -(-count // encoder.batch_size))) as batches:
        for batch, computed in batches:
            for block in batch:
                features = features if block.is_repeat else next(computed)
                yield block, features[: len(block.cells)]


def _shows_only(block: Block, other: Block) -> bool:
    return bool((block.cells - other.cells[0]).abs().max() < _STILL_LEVELS)


def _held_box(held: Tensor | None, proposed: Tensor, pixels: Tensor) -> Tensor:
    """A box that jumps looks like motion, so it changes only if the subject leaves it or it is far too large."""
    whole = torch.tensor([0, 0, pixels.shape[2], pixels.shape[1]])
    held = whole if held is None else held
    if proposed.equal(whole) and not _moves(pixels):
        return held
    shared = _area(torch.cat([held[:2].maximum(proposed[:2]), held[2:].minimum(proposed[2:])]))
    is_snug = _area(held) < (4 if held.equal(whole) else 2) * _area(proposed)
    return held if shared >= _HELD_SHARE * _area(proposed) and is_snug else proposed


def _moves(pixels: Tensor) -> bool:
    stride = max(4, pixels.shape[1] // 120)
    spreads = pixels[:, ::stride, ::stride].float().std(0, correction=0).mean(2)
    return bool((spreads > _MOVING_LEVELS).float().mean() >= _MOVING_SHARE)


def _area(box: Tensor) -> int:
    return int((box[2:] - box[:2]).clamp_min(0).prod())
