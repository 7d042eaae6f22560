"""Make a recogniser from a few clips of each action. Run it again after adding clips: only new ones are embedded."""

import argparse
from pathlib import Path

from cpde_cli.command import run
from cpde_core.io.files import sole_writer
from cpde_core.reports.text import printable
from cpde_video.recognition.defaults import DEFAULT_MODEL


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde learn", description=__doc__)
    parser.add_argument("examples", type=Path, help="one folder of clips for each class, or a path,start,end,label CSV")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--model",
        help=f"siglip, dinov2, resnet50, a timm model, a weights folder or a run (default: {DEFAULT_MODEL})",
    )
    parser.add_argument("--add", action="store_true", help="keep what FILE knows, and its settings, and add to it")
    parser.add_argument(
        "--classifier",
        choices=["auto", "prototype", "logistic"],
        help="default: auto, which goes by the numbers of clips",
    )
    parser.add_argument("--frames", type=int, help="how many to take from each clip (default: 5)")
    parser.add_argument("--no-names", action="store_true", help="never use the class names as evidence")
    parser.add_argument("--no-thumbnails", action="store_true", help="keep no pictures of the examples in FILE")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--precision", default="auto", choices=["auto", "float32", "bfloat16"])
    options = parser.parse_args(arguments)
    from cpde_cli.learning import describe, earlier_examples, save_safely
    from cpde_video.recognition.recognizer import ActionRecognizer

    thumbnails = not options.no_thumbnails
    with sole_writer(options.output):
        earlier = earlier_examples(options.output)
        if options.add:
            known = ActionRecognizer.load(options.output, options.model, device=options.device)
            recognizer = known.with_examples(options.examples, thumbnails=thumbnails)
        else:
            recognizer = ActionRecognizer.from_folder(
                options.examples,
                options.model or DEFAULT_MODEL,
                classifier=options.classifier,
                frames=options.frames,
                names=not options.no_names,
                thumbnails=thumbnails,
                device=options.device,
                precision=options.precision,
            )
        save_safely(recognizer, options.output, earlier, thumbnails)
    print(f"{describe(recognizer)}\nSaved {printable(options.output)}")


if __name__ == "__main__":
    run(main)
