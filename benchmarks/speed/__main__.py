"""Time cpde beside its baselines, in one run, and print the ratios.

python -m benchmarks.speed --videos VIDEOS --splits LISTS --large FOLDER_OF_720P --footage FOLDER [--only labels ...]
python -m benchmarks.speed --only video_training image_training corl_head     (generated data; uses the GPU)

To hold both sides to AVX2, on x86-64 Linux:

gcc -O2 -shared -fPIC -o only_avx2.so benchmarks/speed/only_avx2.c
LD_PRELOAD=./only_avx2.so python -m benchmarks.speed --videos VIDEOS --only labels
"""

import argparse
import os
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

from cpde_core.io.cache import cache_entries, cache_folder
from cpde_core.reports.tables import text_table

# Each group starts with an empty cache, but for these entries. They are made once for a model, and are never timed.
PREPARED = ("runtime-", "facts-")
# Each group, with the data that it needs.
GROUPS = {
    "labels": ("videos",),
    "footage": ("videos", "footage"),
    "full_hd": ("videos", "large"),
    "ranges": ("videos",),
    "decoding": ("videos", "large"),
    "extraction": ("videos",),
    "embedding": ("videos",),
    "episodes": (),
    "matching": (),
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
    parser.add_argument("--footage", type=Path, help="a folder of uncut MP4 videos from a fixed camera")
    parser.add_argument("--share", type=float, default=1, help="of the usual clips and minutes, for a quick trial")
    parser.add_argument("--images", type=Path, help="class folders of images; generated if absent")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    if absent := {name for group in options.only for name in GROUPS[group] if getattr(options, name) is None}:
        parser.error(f"these groups need --{' and --'.join(sorted(absent))}")
    prepared = [entry for entry in cache_entries() if entry.name.startswith(PREPARED)]
    for group in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            options.scratch = Path(scratch)
            os.environ["CPDE_CACHE"] = str(options.scratch / "cache")
            cache_folder().mkdir()
            for entry in prepared:
                shutil.copy(entry, cache_folder())
            rows = list(import_module(f"benchmarks.speed.{group}").measure(options))
        print(text_table((group, "baseline", "cpde", "ratio"), rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
