"""Find the taught actions in long videos. Stretches that match none of them are left out.

A file that cannot be read is reported, the others are still scanned, and the exit status is 1. Features are cached,
so an interrupted scan goes on where it stopped, and a second one is quick.
"""

from typing import TYPE_CHECKING

from cpde_cli.arguments import (
    add_format_arguments,
    add_scan_threshold,
    add_segment_arguments,
    open_recognizer,
    recognizer_parser,
)
from cpde_cli.command import run
from cpde_cli.scan_outputs import ScanOutputs, add_output_arguments
from cpde_video.footage.settings import check_scan

if TYPE_CHECKING:
    from cpde_video.reporting.timeline import Timeline
    from cpde_video.reporting.windows import WindowScores


def main(arguments: list[str]) -> int:
    parser = recognizer_parser("scan", __doc__, threshold=None)
    parser.add_argument("videos", nargs="+", metavar="VIDEO_OR_FOLDER")
    add_scan_threshold(parser)
    add_segment_arguments(parser)
    add_format_arguments(parser, "a segment")
    add_output_arguments(parser)
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="scan on the workers of this Dask scheduler (or its file)"
    )
    options = parser.parse_intermixed_args(arguments)
    check_scan(options.threshold, options.window, options.shortest, options.bridge)
    from cpde_cli.scanning import print_lines, print_table, readable, scoring
    from cpde_video.footage.videos import path_of, videos_in

    paths = list(map(path_of, videos_in(options.videos)))
    outputs = ScanOutputs.of(options)
    outputs.check(paths)
    recognizer = open_recognizer(options)
    timelines: list[Timeline] = []
    scores: list[WindowScores] = []
    for scored in readable(scoring(recognizer, paths, options)):
        timeline = scored.timeline(options.threshold, shortest_seconds=options.shortest, bridge_seconds=options.bridge)
        print_lines(timeline, options.format, is_first=not timelines)
        timelines.append(timeline)
        if outputs.scores:
            scores += scored.window_scores()
    if options.format == "table":
        print_table(timelines)
    if timelines:
        outputs.write(timelines, recognizer.classes, scores)
    return 1 if len(timelines) < len(paths) else 0


if __name__ == "__main__":
    run(main)
