"""Measure the recogniser on real clips.

python -m benchmarks.accuracy STORE VIDEOS [--split val] [--model xclip] [--only names scan ...]
"""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.accuracy.data import Data
from cpde_core.reports.tables import text_table
from cpde_video.recognition.defaults import DEFAULT_MODEL

GROUPS = (
    "names",
    "direction",
    "calibration",
    "nothing",
    "whole_frame",
    "scan",
    "faithfulness",
    "components",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("videos", type=Path, help="the data.root that the store was made from")
    parser.add_argument("--split", default="val", choices=["val", "test"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    data = Data(options.store, options.videos, options.split, options.model)
    for group in options.only:
        if group != "names" or data.model.reads_names:
            header, *rows = import_module(f"benchmarks.accuracy.{group}").measure(data)
            print(f"{group}: {options.model}, {options.split} classes\n{text_table(header, rows)}\n", flush=True)


if __name__ == "__main__":
    main()
