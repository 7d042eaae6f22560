"""A video joined from unseen Kinetics clips of five classes taught at 5-shot, a quarter of it untaught."""

import random
import tempfile
from pathlib import Path

import av
from PIL import ImageOps

from cpde_video import ActionRecognizer
from cpde_video.data.names import youtube_id

RATE, CLIPS_PER_CLASS = 10, 6
UNTAUGHT_SPLIT = {"val": "train", "test": "val"}


def join(paths, target):
    """Write the clips one after another, and return how many frames each took."""
    counts = []
    with av.open(str(target), "w") as output:
        stream = output.add_stream("libx264", RATE, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 340, 256
        for path in paths:
            count = 0
            with av.open(str(path)) as source:
                for frame in source.decode(video=0):
                    while count <= frame.time * RATE:
                        output.mux(stream.encode(av.VideoFrame.from_image(ImageOps.fit(frame.to_image(), (340, 256)))))
                        count += 1
            counts.append(count)
        output.mux(stream.encode())
    return counts


def is_kinetics(clip):
    return youtube_id(clip.name.rpartition("/")[2]) is not None


def measure(data):
    chance = random.Random(0)
    classes = [label for label in data.classes if all(is_kinetics(data.clips[row]) for row in data.rows_of[label])][:5]
    orders = {label: data.shuffled(label, chance) for label in classes}
    parts = [(label, data.clips[row]) for label in classes for row in orders[label][5 : 5 + CLIPS_PER_CLASS]]
    others = list(filter(is_kinetics, data.store.clips(UNTAUGHT_SPLIT[data.split])))
    parts += [(None, clip) for clip in chance.sample(others, len(parts) // 3)]
    chance.shuffle(parts)
    examples = {label: [data.path(data.clips[row]) for row in orders[label][:5]] for label in classes}
    recognizer = ActionRecognizer.from_examples(examples, data.model.name, thumbnails=False)
    with tempfile.TemporaryDirectory() as folder:
        counts = join([data.path(clip) for _, clip in parts], Path(folder, "joined.mp4"))
        timeline = recognizer.scan(Path(folder, "joined.mp4"))
    truth = [label for (label, _), count in zip(parts, counts, strict=True) for _ in range(count)]
    found = [None] * len(truth)
    for segment in timeline.segments:
        for frame in range(round(segment.start_seconds * RATE), min(len(truth), round(segment.end_seconds * RATE))):
            found[frame] = segment.label
    yield "seconds", "of which", "right"
    for title, wanted in (("all", (True, False)), ("taught", (True,)), ("untaught", (False,))):
        outcomes = [label == answer for label, answer in zip(truth, found, strict=True) if bool(label) in wanted]
        yield f"{len(outcomes) / RATE:.0f}", title, f"{sum(outcomes) / len(outcomes):.1%}"
