"""Files → labels on the default model, many at once and one at a time. Loading the models is not timed."""

from functools import partial
from statistics import median

import torch

from benchmarks.speed.plain import PlainLoop
from benchmarks.speed.taught import EXAMPLES, model_seconds, taught
from benchmarks.speed.timing import clips, race, rate_row, scaled


def measure(options):
    paths = clips(options.videos, EXAMPLES + scaled(options, 48))[EXAMPLES:]
    with taught(options) as recognizer:
        encoder = recognizer.model.encoder
        plain = PlainLoop(encoder.backbone.weights.folder, len(recognizer.classes))
        times = race(partial(plain.label, paths), partial(recognizer.predict, paths), rounds=2)
        work = f"files → labels, {encoder.precision}, {torch.backends.cpu.get_cpu_capability()}"
        yield rate_row(work, plain, "clips", len(paths), *times)

        ours = median(race(*(partial(recognizer.predict, path) for path in paths[:16]), rounds=2))
        own = model_seconds(recognizer, at_once=1)
        yield (
            "one warm clip, from a path",
            f"the model alone: {own:.3f} s",
            f"{ours:.3f} s",
            f"{ours / own:.2f}× as long",
        )
