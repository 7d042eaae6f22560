"""Write a page that shows why a clip, or a stretch of a video, got its label. It is one file, and opens offline."""

from pathlib import Path

from cpde_cli.arguments import add_range_arguments, open_range, open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_core.io.outputs import check_output
from cpde_core.reports.text import printable
from cpde_video.recognition.defaults import PREDICT_THRESHOLD


def main(arguments: list[str]) -> None:
    parser = recognizer_parser("explain", __doc__, PREDICT_THRESHOLD)
    parser.add_argument("clip", type=Path, metavar="CLIP")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html")
    add_range_arguments(parser)
    options = parser.parse_args(arguments)
    check_output(options.output, ".html", ".htm")
    from cpde_video.recognition.teaching import name_of

    recognizer = open_recognizer(options)
    clip = open_range(options.clip, options, recognizer)
    recognizer.explain(clip, options.threshold).save(options.output, str(name_of(clip)))
    print(printable(options.output))


if __name__ == "__main__":
    run(main)
