"""Label clips. A file that cannot be read is reported, the others are still labelled, and the exit status is 1."""

from cpde_cli.arguments import open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_video.recognition.defaults import PREDICT_THRESHOLD


def main(arguments: list[str]) -> int:
    parser = recognizer_parser("predict", __doc__, PREDICT_THRESHOLD)
    parser.add_argument("clips", nargs="+", metavar="CLIP_OR_FOLDER")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", dest="format", action="store_const", const="json", help="one JSON line a clip")
    formats.add_argument("--csv", dest="format", action="store_const", const="csv")
    options = parser.parse_intermixed_args(arguments)
    from cpde_cli.predictions import expand_folders, print_predictions

    recognizer, paths = open_recognizer(options), expand_folders(options.clips)
    results = zip(paths, recognizer.predict_each(paths, options.threshold), strict=True)
    return 1 if print_predictions(results, recognizer.classes, options.format or "table") else 0


if __name__ == "__main__":
    run(main)
