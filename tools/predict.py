"""Label clips. A file that cannot be read is reported, the others are still labelled, and the exit status is 1."""

from cpde_cli.arguments import add_format_arguments, open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_video.recognition.defaults import PREDICT_THRESHOLD


def main(arguments: list[str]) -> int:
    parser = recognizer_parser("predict", __doc__, PREDICT_THRESHOLD)
    parser.add_argument("clips", nargs="+", metavar="CLIP_OR_FOLDER")
    add_format_arguments(parser, "a clip")
    options = parser.parse_intermixed_args(arguments)
    from cpde_cli.predictions import expand_folders, print_predictions

    recognizer, paths = open_recognizer(options), expand_folders(options.clips)
    results = zip(paths, recognizer.predict_each(paths, options.threshold), strict=True)
    return 1 if print_predictions(results, recognizer.classes, options.format) else 0


if __name__ == "__main__":
    run(main)
