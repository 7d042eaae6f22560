"""A first scan of fixed-camera footage, beside a plain loop over the same frames."""

from benchmarks.speed.plain import PlainLoop
from benchmarks.speed.taught import taught
from benchmarks.speed.timing import rate_row, seconds
from cpde_video.footage.takes import STEPS_PER_SECOND


def measure(options):
    paths = sorted(options.footage.rglob("*.mp4"))
    paths = paths[: max(1, round(options.share * len(paths)))]
    with taught(options) as recognizer:
        plain = PlainLoop(recognizer.model.encoder.backbone.weights.folder, len(recognizer.classes))
        theirs = seconds(lambda: plain.scan(paths, STEPS_PER_SECOND))
        ours = seconds(lambda: [recognizer.scan(path) for path in paths])
        length = sum(map(recognizer.decoders.duration, paths))
    yield rate_row(f"a first scan of {length / 60:.1f} minutes", plain, "s of video", length, theirs, ours)
