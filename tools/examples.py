"""List a recogniser's examples, or remove or relabel some. WHICH is a number, a file name or a whole class."""

from typing import TYPE_CHECKING

from cpde_cli.arguments import open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_core.io.files import sole_writer

if TYPE_CHECKING:
    from cpde_video.recognition.recognizer import ActionRecognizer


def main(arguments: list[str]) -> None:
    parser = recognizer_parser("examples", __doc__, threshold=None)
    edits = parser.add_mutually_exclusive_group()
    edits.add_argument("--remove", nargs="+", metavar="WHICH", help="the earlier file is kept as FILE.1.bak")
    edits.add_argument("--relabel", nargs=2, metavar=("WHICH", "LABEL"))
    options = parser.parse_args(arguments)
    from cpde_cli.learning import list_examples

    if not (options.remove or options.relabel):
        print(list_examples(open_recognizer(options)))
        return
    with sole_writer(options.recognizer):
        recognizer = open_recognizer(options)
        if options.remove:
            recognizer = recognizer.without_examples(*(_which(recognizer, word) for word in options.remove))
        else:
            recognizer = recognizer.relabeled(_which(recognizer, options.relabel[0]), options.relabel[1])
        recognizer.save(options.recognizer)
    print(list_examples(recognizer))


def _which(recognizer: "ActionRecognizer", word: str) -> int | str:
    """Where classes are numbered too, an example's number takes a `#`."""
    digits = word.removeprefix("#")
    return int(digits) if digits.isdecimal() and word not in recognizer.classes else word


if __name__ == "__main__":
    run(main)
