"""Score a recogniser on clips or marked footage. What it was taught is not counted, under whatever name."""

import json
from pathlib import Path

from cpde_cli.arguments import (
    add_annotation_arguments,
    add_segment_arguments,
    open_annotations,
    open_recognizer,
    recognizer_parser,
)
from cpde_cli.command import run


def main(arguments: list[str]) -> int:
    parser = recognizer_parser("test", __doc__, threshold=None)
    parser.add_argument("truth", nargs="+", type=Path, metavar="TRUTH", help="anything that `cpde learn` takes")
    parser.add_argument(
        "--threshold", type=float, help="default: that of `predict` for clips, and of `scan` for footage"
    )
    parser.add_argument("--json", action="store_true", help="all scores as one JSON line")
    add_segment_arguments(parser)
    add_annotation_arguments(parser).add_argument(
        "--partly-annotated",
        action="store_true",
        help="score only the marked time; by default a segment in unmarked time is false",
    )
    options = parser.parse_intermixed_args(arguments)
    if options.fully_annotated and options.partly_annotated:
        parser.error("give --fully-annotated or --partly-annotated, not both")
    truth = open_annotations(options.truth, options)
    from cpde_cli.scores import describe_assessment

    assessment = open_recognizer(options).test(
        truth,
        options.threshold,
        fully_annotated=False if options.partly_annotated else None,
        window_seconds=options.window,
        shortest_seconds=options.shortest,
        bridge_seconds=options.bridge,
    )
    print(json.dumps(assessment.as_dict()) if options.json else describe_assessment(assessment))
    return 1 if assessment.unreadable else 0


if __name__ == "__main__":
    run(main)
