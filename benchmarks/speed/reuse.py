"""What the feature cache saves: a second evaluation, and an epoch on a frozen backbone."""

from benchmarks.speed.timing import CPDE, rate_row, run, seconds
from benchmarks.speed.training import epoch_seconds
from cpde_video.data.store import FrameStore
from cpde_video.experiments.train import TrainVideoConfig, train_video
from cpde_video.features.factory import load_model

SAMPLED_CLIPS = 40


def measure(options):
    store, out = options.scratch / "store", options.scratch / "out"
    run(CPDE, "extract-frames", f"data.root={options.videos}", f"data.splits={options.splits}", f"store={store}")
    command = CPDE, "evaluate-video", "model=resnet50", f"store={store}", f"out={out}", "split=val"
    first = seconds(lambda: run(*command))
    second = seconds(lambda: run(*command, "shots=[2,3]", "classifier=logistic"))
    yield "a second evaluate-video", f"the first: {first:.1f} s", f"{second:.1f} s", f"{first / second:.2f}×"

    frames, model = FrameStore.open(store), load_model("resnet50")
    clips = frames.clips("train")
    sample = [clip.digest for clip in clips[:SAMPLED_CLIPS]]
    list(model.encode(sample[:2], frames.read, cached=False))
    backbone = seconds(lambda: list(model.encode(sample, frames.read, cached=False))) * len(clips) / len(sample)
    overrides = ["experiment=kinetics_cpde", "frozen=true", f"store={store}", f"out={options.scratch / 'run'}"]
    epoch = epoch_seconds("train_video", TrainVideoConfig, train_video, overrides, epochs=6)
    yield rate_row(
        "a frozen-backbone epoch", "with cpde's own backbone pass", "clips", len(clips), backbone + epoch, epoch
    )
