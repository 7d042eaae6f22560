"""Time cpde beside its baselines, in one run, and print the ratios.

python -m benchmarks.speed --videos VIDEOS --splits LISTS --large FOLDER_OF_720P --images IMAGES [--only decoding ...]
python -m benchmarks.speed --only video_training image_training corl_head     (generated data; uses the GPU)
"""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from cpde_core.reports.tables import text_table

# Each group, with the data that it needs.
GROUPS = {
    "decoding": ("videos", "large"),
    "extraction": ("videos",),
    "embedding": ("videos",),
    "episodes": (),
    "reuse": ("videos", "splits"),
    "startup": ("videos",),
    "video_training": (),
    "image_training": (),
    "corl_head": (),
    "scale": ("videos",),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--videos", type=Path, help="class folders of H.264 clips, some of them 256 pixels high")
    parser.add_argument("--splits", type=Path, help="their lists")
    parser.add_argument("--large", type=Path, help="a folder with 720p H.264 clips")
    parser.add_argument("--images", type=Path, help="class folders of images; generated if absent")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    if absent := {name for group in options.only for name in GROUPS[group] if getattr(options, name) is None}:
        parser.error(f"these groups need --{' and --'.join(sorted(absent))}")
    for group in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            options.scratch = Path(scratch)
            os.environ["CPDE_CACHE"] = str(options.scratch / "cache")
            rows = list(import_module(f"benchmarks.speed.{group}").measure(options))
        print(text_table((group, "baseline", "cpde", "ratio"), rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
