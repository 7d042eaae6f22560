"""Draw the papers' figures for trained runs, side by side. Each is also saved as PNG, PDF and CSV."""

import argparse
from pathlib import Path

from cpde_cli.command import run
from cpde_core.io.outputs import check_output
from cpde_core.reports.text import printable


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde analyze", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html")
    parser.add_argument("--split", default="test", choices=["val", "test"], help="the new classes (default: test)")
    parser.add_argument("--store", type=Path, help="for video runs, if their frame store has moved")
    parser.add_argument("--images", type=Path, help="for image runs, if their data.root has moved")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    options = parser.parse_intermixed_args(arguments)
    check_output(options.output, ".html", ".htm")
    from cpde_core.experiments.analysis.report import write_analysis
    from cpde_core.training.runs import Run
    from cpde_image.experiments.subject import image_subject
    from cpde_video.experiments.subject import video_subject

    subjects = (
        video_subject(each, options.store, options.split, options.device)
        if each.header.pipeline == "video"
        else image_subject(each, options.images, options.split, options.device)
        for each in list(map(Run.open, options.runs))
    )
    write_analysis(subjects, options.runs, options.split, options.output)
    print(printable(options.output))


if __name__ == "__main__":
    run(main)
