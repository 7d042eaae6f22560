"""A first scan of 1080p in which all moves, beside ffmpeg merely decoding it, plus the model's own time."""

from functools import partial

from benchmarks.speed.taught import model_seconds, taught
from benchmarks.speed.timing import clips, looped, rate_row, run, scaled, seconds
from cpde_core.parallel import core_count
from cpde_video.footage.takes import STEPS_PER_SECOND


def measure(options):
    [clip], length = clips(options.large, 1, 720), scaled(options, 600)
    with taught(options) as recognizer:
        blocks = length * STEPS_PER_SECOND / recognizer.model.preprocessing.frames
        model = blocks * model_seconds(recognizer, at_once=2 * core_count())
        # Many cameras write no B-frames, and then hardly a frame can be passed over.
        for b_frames, title in ((3, "with B-frames"), (0, "without")):
            short = options.scratch / f"short{b_frames}.mp4"
            encoding = ["-vf", "scale=1920:1080,fps=30", "-preset", "veryfast", "-g", 60, "-bf", b_frames]
            run("ffmpeg", "-nostdin", "-i", clip, "-t", min(6, length), *encoding, short)
            path = looped(short, options.scratch / f"long{b_frames}.mp4", length)
            decoding = seconds(partial(run, "ffmpeg", "-nostdin", "-i", path, "-f", "null", "-"))
            ours = seconds(partial(recognizer.scan, path))
            work = f"a first scan of {length / 60:.1f} minutes of 1080p, {title}"
            baseline = f"ffmpeg's {decoding:.1f} s + the model's {model:.1f} s"
            yield rate_row(work, baseline, "s of video", length, decoding + model, ours)
