"""Which frames of a clip a backbone sees, and which part of them."""

from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from cpde_core.settings import Settings
from cpde_video.decoding.clip import SHORT_SIDE, Clip
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.source import MAX_SAMPLED_FRAMES
from cpde_video.features.crop import brighten, centre_box, cut_out, motion_box, resize
from cpde_video.features.region import Box, Region

Crop = Literal["motion", "centre"]

# Change this with anything that changes the inputs made of given frames, or the cache will give stale features.
_REVISION = 1


class CroppedClip(Clip):
    """Already cut down to what moves, since shrinking first would have lost detail."""


class Preprocessing(Settings):
    """It is stored with a recogniser, and is part of each cache key.

    Attributes:
        frames: How many to take from a clip.
        short_side: Larger frames are shrunk to this.
        crop: `motion` is the part that moves, and brightens dark clips. `centre` is the papers' central square.
        region: Nothing outside it is seen.
    """

    frames: int = Field(ge=1, le=MAX_SAMPLED_FRAMES)
    short_side: int = Field(default=SHORT_SIDE, ge=16, le=1080)
    crop: Crop = "motion"
    region: Region | None = None

    @property
    def cache_key(self) -> object:
        return _REVISION, self.model_dump(mode="json")

    def shrink(self, frames: Frames) -> Clip:
        """Small videos become just what a frame store holds of them."""
        frames = self.watched(frames)
        if not self.crops_first(min(frames.pixels[0].shape[:2])):
            return Clip.of(frames, self.short_side)
        pixels = _stack(frames)
        moving = replace(frames, pixels=list(cut_out(pixels, motion_box(pixels)).numpy()))
        return CroppedClip.of(moving, self.short_side)

    def crops_first(self, short_side: int | Tensor) -> bool | Tensor:
        """Whether watched frames with this short side are cropped before they are shrunk."""
        return self.crop == "motion" and short_side > self.short_side

    def inputs(self, clip: Clip, size: int) -> Tensor:
        """What the backbone sees: [T, 3, size, size] in 0..255."""
        pixels = torch.from_numpy(clip.pixels())
        return self.fitted(pixels if isinstance(clip, CroppedClip) else cut_out(pixels, self.box(pixels)), size)

    def box(self, pixels: Tensor) -> Tensor:
        """The crop of the watched pixels, uint8 [T, H, W, 3]."""
        return motion_box(pixels) if self.crop == "motion" else centre_box(pixels)

    def fitted(self, cropped: Tensor, size: int) -> Tensor:
        """`inputs`, from pixels that are already cropped."""
        return brighten(resize(cropped, size)) if self.crop == "motion" else resize(cropped, size, "bicubic")

    def used_box(self, frames: Frames) -> Tensor:
        """`box`, in the pixels of the whole `frames`."""
        left, top, _, _ = self._region_box(frames)
        return self.box(_stack(self.watched(frames))) + torch.tensor([left, top, left, top])

    def watched(self, frames: Frames) -> Frames:
        """Only the region."""
        left, top, right, bottom = self._region_box(frames)
        return replace(frames, pixels=[picture[top:bottom, left:right] for picture in frames.pixels])

    def _region_box(self, frames: Frames) -> Box:
        height, width = frames.pixels[0].shape[:2]
        return self.region.box(width, height, frames.pixel_aspect) if self.region else (0, 0, width, height)


def _stack(frames: Frames) -> Tensor:
    return torch.from_numpy(np.stack(frames.pixels))
