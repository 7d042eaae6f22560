"""What the page needs of a video. These run in a decoding process, where a bad file can do no harm."""

import io
import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

import av
import numpy as np
from av.video.reformatter import Colorspace
from av.video.stream import VideoStream
from PIL import Image

from cpde_video.decoding.choice import by_time
from cpde_video.decoding.grid import read_grid, video_seconds
from cpde_video.decoding.read import sample_frames
from cpde_video.decoding.sampling import Sampling
from cpde_video.decoding.source import ASSUMED_FRAME_RATE, VideoError, VideoRange
from cpde_video.decoding.video_file import VideoFile, open_video

Codec = Literal["h264", "vp9"]

MAX_SIDE = 1280
MAX_FRAME_RATE = 240

_PIECE_SECONDS = 2
_THUMBNAIL_SIDE = 480
_BROWSER_CODECS = ("av1", "h264", "vp8", "vp9")
# Neither reorders frames, so a piece's first frame is shown at its time 0.
_ENCODERS = {
    "h264": ("libx264", {"crf": "22", "preset": "superfast", "bf": "0"}),
    "vp9": ("libvpx-vp9", {"crf": "30", "b": "0", "deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}),
}


@dataclass(frozen=True)
class Facts:
    seconds: float
    frame_rate: float
    width: int  # as shown: upright, with square pixels
    height: int
    plays_directly: bool  # a browser is likely to show the file itself, and by the model's clock
    piece_frames: int  # how many frames each piece of its copy has


def probe(path: Path) -> tuple[Facts, bytes]:
    """Its facts, and a JPEG of its middle."""
    seconds, rate, plays_directly = video_seconds(path), float(ASSUMED_FRAME_RATE), False
    if not path.is_dir():
        with open_video(path) as video:
            rate, plays_directly = min(max(1 / video.frame_seconds, 1), MAX_FRAME_RATE), _plays_directly(video, path)
    frames = sample_frames(path, Sampling(1, by_time))
    picture = Image.fromarray(frames.pixels[0])
    size = max(1, round(picture.width * frames.pixel_aspect)), picture.height
    thumbnail = io.BytesIO()
    picture.resize(_fitted(size, _THUMBNAIL_SIDE), reducing_gap=2).save(thumbnail, "JPEG", quality=80)
    return Facts(seconds, rate, *size, plays_directly, round(_PIECE_SECONDS * rate)), thumbnail.getvalue()


def encode_piece(path: Path, facts: Facts, number: int, codec: Codec) -> bytes:
    """A silent fragmented MP4 of `piece_frames` frames, sampled as the model's are. Time without a picture is black."""
    first = number * facts.piece_frames
    steps = range(first, min(first + facts.piece_frames, max(first + 1, math.ceil(facts.seconds * facts.frame_rate))))
    span = VideoRange(path, steps.start / facts.frame_rate, steps.stop / facts.frame_rate)
    try:
        pixels = {frame.step: frame.pixels for frame in read_grid(span, 1 / facts.frame_rate, MAX_SIDE, 0, None)}
    except VideoError:
        pixels = {}
    file, rate = io.BytesIO(), Fraction(facts.frame_rate).limit_denominator(1001)
    with av.open(file, "w", "mp4", container_options={"movflags": "empty_moov+default_base_moof+frag_keyframe"}) as mp4:
        encoder, options = _ENCODERS[codec]
        stream = mp4.add_stream(encoder, rate, options)
        assert isinstance(stream, VideoStream)
        context = stream.codec_context
        # Colour is stored at half size, so the sides must be even.
        context.width, context.height = (side + side % 2 for side in _fitted((facts.width, facts.height), MAX_SIDE))
        context.pix_fmt, context.colorspace = "yuv420p", Colorspace.ITU601
        black = np.zeros((2, 2, 3), np.uint8)
        for step in steps:
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels.get(step, black)), "rgb24")
            picture = picture.reformat(context.width, context.height, context.pix_fmt)
            picture.pts, picture.time_base = step - first, 1 / rate
            mp4.mux(stream.encode(picture))
        mp4.mux(stream.encode())
    return file.getvalue()


def _plays_directly(video: VideoFile, path: Path) -> bool:
    """Browsers differ in where they put 0 unless the picture starts there."""
    return (
        (video.format == "mov" or (video.format == "matroska" and path.suffix.lower() == ".webm"))
        and video.codec.codec.canonical_name in _BROWSER_CODECS
        and video.codec.pix_fmt in ("yuv420p", "yuvj420p")
        and len(video.container.streams.video) == 1
        and not (video.origin_seconds or video.stream.start_time or video.is_interlaced)
    )


def _fitted(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    scale = min(1, longest_side / max(size))
    return max(1, round(scale * size[0])), max(1, round(scale * size[1]))
