"""Find the taught actions in a long video. Stretches that match none of them are left out."""

from pathlib import Path

from cpde_cli.arguments import open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_core.io.outputs import check_output
from cpde_video.recognition.defaults import SCAN_THRESHOLD


def main(arguments: list[str]) -> None:
    parser = recognizer_parser("scan", __doc__, SCAN_THRESHOLD)
    parser.add_argument("video", type=Path, metavar="LONG_VIDEO")
    parser.add_argument("--json", action="store_true", help="one JSON line a segment")
    parser.add_argument("--vtt", type=Path, metavar="FILE.vtt", help="also write WebVTT subtitles")
    parser.add_argument("--timeline", type=Path, metavar="FILE.png", help="also draw the segments")
    parser.add_argument("--window", type=float, metavar="SECONDS", help="default: the examples' length, from 1 to 5")
    options = parser.parse_args(arguments)
    check_output(options.vtt, ".vtt")
    check_output(options.timeline, ".png", ".pdf", ".svg")
    from cpde_video.reporting.ethogram import write_ethogram
    from cpde_video.reporting.segments import segments_json_lines, segments_table
    from cpde_video.reporting.write import write_subtitles

    recognizer = open_recognizer(options)
    timelines = [recognizer.scan(options.video, options.threshold, options.window)]
    print(segments_json_lines(timelines) if options.json else segments_table(timelines) + "\n", end="")
    if options.vtt:
        write_subtitles(options.vtt, timelines)
    if options.timeline:
        write_ethogram(options.timeline, timelines, recognizer.classes)


if __name__ == "__main__":
    run(main)
