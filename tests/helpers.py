"""Small inputs that tests build for themselves, and plain ways to read them back."""

import colorsys
import json
import sys
from importlib import import_module

import av
import numpy as np
from PIL import Image

from cpde_cli.command import run

CPDE = [sys.executable, "-m", "cpde_tools"]
SPLIT_CLASSES = {
    "train": ["t0", "t1", "t2"],
    "val": [f"v{number}" for number in range(5)],
    "test": [f"n{number}" for number in range(5)],
}
QUICK_VIDEO_TRAINING = ["train.batch_size=6", "train.validation.episodes=50", "temporal.units=32"]
QUICK_IMAGE_TRAINING = [
    *("image.size=32", "image.stored_size=36", "network.channels=[8,8,16,16]", "train.batch_size=12"),
    *("train.validation.episodes=20", "train.validation.queries=2", "train.precision=float32", "train.epochs=2"),
]


def cpde(command, *arguments):
    """Run a command in this process, and return its exit status."""
    try:
        run(import_module(f"cpde_tools.{command.replace('-', '_')}").main, list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code or 0


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def numbered_frames(count, width=96, height=64):
    """Frame n spells n in binary, as eight bars above a moving colour ramp."""
    frames = np.zeros((count, height, width, 3), np.uint8)
    for number, frame in enumerate(frames):
        frame[: height // 2] = 255 * ((number >> (np.arange(width) * 8 // width)) & 1)[:, None]
        frame[height // 2 :, :, 0] = (3 * np.arange(width) + 5 * number) % 256
        frame[height // 2 :, :, 2] = 200
    return frames


def frame_number(frame):
    bars = frame[4, ((np.arange(8) + 0.5) * frame.shape[1] / 8).astype(int), 1] > 127
    return int((bars << np.arange(8)).sum())


def write_video(path, frames, codec="libx264", pixels="yuv420p", *, rate=10, times=None, prepare=None, **options):
    """`prepare` may adjust the container and stream. Options whose names start with `mov` are the container's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    muxing = {key: options.pop(key) for key in list(options) if key.startswith("mov")}
    with av.open(f"file:{path}", "w", container_options=muxing) as container:
        stream = container.add_stream(codec, rate, options)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        if prepare:
            prepare(container, stream)
        for number, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts = times[number] if times else number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def plain_decode(path, count=5):
    """Decode everything that can be, then choose."""
    frames = []
    lenient = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    with av.open(f"file:{path}", **lenient) as container:
        try:
            frames.extend(container.decode(video=0))
        except av.InvalidDataError:
            frames.extend(container.streams.video[0].decode(None))
    size = frames[0].width, frames[0].height
    chosen = [frames[int((i + 0.5) * len(frames) / count)] for i in range(count)]
    return np.stack([np.rot90(frame.reformat(*size, "rgb24").to_ndarray(), frame.rotation // 90) for frame in chosen])


def class_frames(class_number, seed, count=10):
    """A square that moves over a background whose colour is the class's."""
    random = np.random.default_rng([class_number, seed])
    colour = 255 * np.array(colorsys.hsv_to_rgb(class_number * 0.382 % 1, 0.9, 0.5 + class_number % 3 / 4))
    frames = np.empty((count, 48, 64, 3), np.uint8)
    frames[:] = (colour + random.normal(0, 3, 3)).clip(0, 255)
    top = random.integers(0, 40)
    for number, frame in enumerate(frames):
        frame[top : top + 8, 8 + 4 * (number % 10) : 16 + 4 * (number % 10)] = 128
    return frames


def write_class_videos(root, classes, each, first_class=0):
    for number, label in enumerate(classes, first_class):
        for seed in range(each):
            write_video(root / label / f"{seed}.mp4", class_frames(number, seed))
    return root


def write_class_images(root, classes, each):
    for number, label in enumerate(classes):
        (root / label).mkdir(parents=True)
        for seed in range(each):
            Image.fromarray(class_frames(number, seed, seed + 1)[-1]).save(root / label / f"{seed}.png")
    return root
