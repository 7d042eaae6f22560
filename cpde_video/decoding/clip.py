"""The compact form in which frames are stored and handed to models."""

import hashlib
from dataclasses import dataclass

import numpy as np
from PIL import Image

from cpde_core.io.pictures import decode_jpeg, encode_jpeg
from cpde_video.decoding.frames import Frames
from cpde_video.decoding.read import sample_frames
from cpde_video.decoding.sampling import Sampling
from cpde_video.decoding.source import Source

SHORT_SIDE = 256
# A frame's long side is at most so many times `short_side`.
MAX_ELONGATION = 4
_JPEG_QUALITY = 90


@dataclass(frozen=True)
class Clip:
    """A few small JPEG frames. Evaluation and the recogniser both see video in this form, and only in this."""

    jpegs: tuple[bytes, ...]
    seconds: float | None = None

    @classmethod
    def of(cls, frames: Frames, short_side: int = SHORT_SIDE, quality: int = _JPEG_QUALITY) -> "Clip":
        """Make the pixels square and shrink them."""
        height, width = frames.pixels[0].shape[:2]
        shown_width = width * frames.pixel_aspect
        scale = min(1, short_side / min(shown_width, height), MAX_ELONGATION * short_side / max(shown_width, height))
        size = max(1, round(shown_width * scale)), max(1, round(height * scale))
        pictures = (Image.fromarray(frame).resize(size, reducing_gap=2) for frame in frames.pixels)
        return cls(tuple(encode_jpeg(picture, quality) for picture in pictures), frames.seconds)

    @classmethod
    def unpack(cls, data: bytes) -> "Clip":
        jpegs, position = [], 0
        while position < len(data):
            start = position + 4
            position = start + int.from_bytes(data[position:start])
            jpegs.append(data[start:position])
        return cls(tuple(jpegs))

    def pack(self) -> bytes:
        """Each JPEG after its length, in four bytes, big-endian."""
        return b"".join(len(jpeg).to_bytes(4) + jpeg for jpeg in self.jpegs)

    def digest(self) -> str:
        """Identifies the frames themselves, wherever they came from."""
        return hashlib.sha256(self.pack()).hexdigest()[:32]

    def pixels(self) -> np.ndarray:
        """uint8 [T, H, W, 3]."""
        return np.stack([decode_jpeg(jpeg) for jpeg in self.jpegs])


def read_clip(source: Source, sampling: Sampling, short_side: int) -> Clip:
    return Clip.of(sample_frames(source, sampling), short_side)
