"""Whole commands, where starting up is most of the time."""

import sys

from benchmarks.speed.timing import CPDE, as_class_folders, clips, race, run


def measure(options):
    *examples, clip = clips(options.videos, 10, 256)
    recognizer = options.scratch / "actions.cpde"
    run(CPDE, "learn", as_class_folders(examples, options.scratch / "examples"), "-o", recognizer, "--model", "dinov2")
    helping, importing, predicting, explaining = race(
        lambda: run(CPDE, "--help"),
        lambda: run(sys.executable, "-c", "import torch, timm"),
        lambda: run(CPDE, "predict", recognizer, clip),
        lambda: run(CPDE, "explain", recognizer, clip, "-o", options.scratch / "report.html"),
        rounds=2,
    )
    yield "cpde --help", "", f"{helping:.2f} s", ""
    for name, time in (("predict", predicting), ("explain", explaining)):
        baseline = f"import torch, timm: {importing:.1f} s"
        yield f"cpde {name}, one clip, dinov2", baseline, f"{time:.1f} s", f"{time - importing:+.1f} s"
