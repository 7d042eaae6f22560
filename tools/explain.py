"""Write a page that shows why a clip got its label. It is one file, and opens offline."""

from pathlib import Path

from cpde_cli.arguments import open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_core.io.outputs import check_output
from cpde_core.reports.text import printable
from cpde_video.recognition.defaults import PREDICT_THRESHOLD


def main(arguments: list[str]) -> None:
    parser = recognizer_parser("explain", __doc__, PREDICT_THRESHOLD)
    parser.add_argument("clip", type=Path, metavar="CLIP")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html")
    options = parser.parse_args(arguments)
    check_output(options.output, ".html", ".htm")
    open_recognizer(options).explain(options.clip, options.threshold).save(options.output, options.clip.name)
    print(printable(options.output))


if __name__ == "__main__":
    run(main)
