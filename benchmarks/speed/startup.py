"""Whole commands, where starting up is most of the time."""

import sys

from benchmarks.speed.taught import EXAMPLES, taught
from benchmarks.speed.timing import CPDE, clips, race, run, scaled


def measure(options):
    clip, path = clips(options.videos, EXAMPLES + 1, 256)[-1], options.scratch / "actions.cpde"
    with taught(options) as recognizer:
        recognizer.save(path)
    helping, importing, predicting = race(
        lambda: run(CPDE, "--help"),
        lambda: run(sys.executable, "-c", "import torch"),
        lambda: run(CPDE, "predict", path, clip),
        rounds=scaled(options, 5),
    )
    [explaining] = race(lambda: run(CPDE, "explain", path, clip, "-o", options.scratch / "report.html"), rounds=1)
    yield "cpde --help", "", f"{helping:.2f} s", ""
    for name, time in (("predict", predicting), ("explain", explaining)):
        yield (
            f"cpde {name}, one clip",
            f"import torch: {importing:.2f} s",
            f"{time:.2f} s",
            f"{time - importing:+.2f} s",
        )
