"""Find the taught actions in a long video. Stretches that match none of them are left out."""

import json
from pathlib import Path

from cpde_cli.arguments import open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_core.io.outputs import check_output, write_output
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
    from cpde_core.reports.tables import text_table
    from cpde_video.footage.timeline import as_webvtt, clock, plot_timeline

    recognizer = open_recognizer(options)
    timeline = recognizer.scan(options.video, options.threshold, options.window)
    rows = [(each.start_seconds, each.end_seconds, each.label, each.score) for each in timeline.segments]
    if options.json:
        for start, end, label, score in rows:
            print(json.dumps({"start": round(start, 3), "end": round(end, 3), "label": label, "score": score}))
    else:
        cells = [(clock(start), clock(end), label, f"{score:.0%}") for start, end, label, score in rows]
        print(text_table(("start", "end", "label", "score"), cells))
    if options.vtt:
        write_output(options.vtt, as_webvtt(timeline))
    if options.timeline:
        plot_timeline(timeline, recognizer.classes, options.video.name, options.timeline)


if __name__ == "__main__":
    run(main)
