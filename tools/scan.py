"""Find the taught actions in long videos. Stretches that match none of them are left out.

A file that cannot be read is reported, the others are still scanned, and the exit status is 1. Features are cached,
so an interrupted scan goes on where it stopped, and a second one is quick.
"""

from cpde_cli.arguments import add_format_arguments, add_segment_arguments, open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_cli.scan_outputs import ScanOutputs, add_output_arguments
from cpde_video.footage.settings import SCAN_THRESHOLD, check_scan


def main(arguments: list[str]) -> int:
    parser = recognizer_parser("scan", __doc__, threshold=None)
    parser.add_argument("videos", nargs="+", metavar="VIDEO_OR_FOLDER")
    parser.add_argument(
        "--threshold",
        type=float,
        default=SCAN_THRESHOLD,
        help="from 0, which labels everything, to 1; raise it for fewer false segments (default: %(default)s)",
    )
    add_segment_arguments(parser)
    add_format_arguments(parser, "a segment")
    add_output_arguments(parser)
    options = parser.parse_intermixed_args(arguments)
    check_scan(options.threshold, options.window, options.shortest, options.bridge)
    from cpde_cli.scanning import print_timelines
    from cpde_video.footage.videos import path_of, videos_in

    paths = list(map(path_of, videos_in(options.videos)))
    outputs = ScanOutputs.of(options)
    outputs.check(paths)
    recognizer = open_recognizer(options)
    results = recognizer.scan_each(
        paths, options.threshold, options.window, shortest_seconds=options.shortest, bridge_seconds=options.bridge
    )
    timelines = print_timelines(results, options.format)
    if timelines:
        scores = (part for each in timelines for part in recognizer.score(each.path, options.window).window_scores())
        outputs.write(timelines, recognizer.classes, scores)
    return 1 if len(timelines) < len(paths) else 0


if __name__ == "__main__":
    run(main)
