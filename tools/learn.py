"""Make a recogniser from a few clips of each action, or from marks in longer videos.

Run it again after adding clips or videos: only new ones are embedded.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from cpde_cli.arguments import add_annotation_arguments, add_hardware_arguments, open_annotations, open_recognizer
from cpde_cli.command import run
from cpde_core.errors import CpdeError
from cpde_core.io.files import sole_writer
from cpde_core.reports.text import printable
from cpde_video.backbones.presets import PRESETS
from cpde_video.recognition.defaults import DEFAULT_MODEL

if TYPE_CHECKING:
    from cpde_video.annotations.marks import Annotations
    from cpde_video.recognition.recognizer import ActionRecognizer


def main(arguments: list[str]) -> None:
    options = _parser().parse_intermixed_args(arguments)
    annotations = open_annotations(options.examples, options)
    from cpde_cli.learning import describe_teaching
    from cpde_video.recognition.storage import replaceable_recognizer

    with sole_writer(options.recognizer):
        replaceable_recognizer(options.recognizer)
        recognizer = _add(annotations, options) if options.add else _learn(annotations, options)
        recognizer.save(options.recognizer, thumbnails=not options.no_thumbnails)
    print(f"{describe_teaching(recognizer)}\nSaved {printable(options.recognizer)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("cpde learn", description=__doc__)
    parser.add_argument(
        "examples",
        nargs="+",
        type=Path,
        metavar="EXAMPLES",
        help="a folder with a folder of clips for each action; or a path,start,end,label table, "
        "or files of BORIS, ELAN or Label Studio",
    )
    parser.add_argument("-o", "--output", dest="recognizer", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--model", help=f"{', '.join(PRESETS)}, a timm model, a weights folder or a run (default: {DEFAULT_MODEL})"
    )
    parser.add_argument("--add", action="store_true", help="keep what FILE knows, and its settings, and add to it")
    parser.add_argument("--region", metavar="X,Y,W,H", help="watch only this part of the frame, in pixels")
    parser.add_argument(
        "--unlabelled", type=Path, metavar="FOLDER", help="more clips from the same camera, to adapt to"
    )
    parser.add_argument("--crop", choices=["motion", "centre"], help="default: motion, the part that moves")
    parser.add_argument("--frames", type=int, help="how many to take from each clip (default: 8)")
    parser.add_argument("--classifier", choices=["ridge", "prototype", "logistic", "auto"], help="default: ridge")
    parser.add_argument("--no-names", action="store_true", help="never use the class names as evidence")
    parser.add_argument("--no-thumbnails", action="store_true", help="keep no pictures of the examples in FILE")
    add_hardware_arguments(parser)
    add_annotation_arguments(parser)
    return parser


def _learn(annotations: "Annotations", options: argparse.Namespace) -> "ActionRecognizer":
    from cpde_video.recognition.recognizer import ActionRecognizer

    return ActionRecognizer.from_examples(
        annotations,
        options.model or DEFAULT_MODEL,
        classifier=options.classifier,
        frames=options.frames,
        crop=options.crop,
        region=options.region,
        unlabelled=options.unlabelled,
        names=not options.no_names,
        thumbnails=not options.no_thumbnails,
        device=options.device,
        precision=options.precision,
    )


def _add(annotations: "Annotations", options: argparse.Namespace) -> "ActionRecognizer":
    from cpde_video.features.region import Region

    if options.unlabelled:
        raise CpdeError("--add keeps the model as it is. To use --unlabelled, learn again from all the clips.")
    known = open_recognizer(options)
    asked = {"frames": options.frames, "crop": options.crop, "region": options.region and Region.of(options.region)}
    for name, value in asked.items():
        if value is not None and str(value) != str(own := getattr(known.model.preprocessing, name)):
            raise CpdeError(
                f"{options.recognizer} was made with {f'--{name} {own}' if own else 'no --region'}, and --add keeps "
                "that. To change it, learn again from all the clips."
            )
    known = known.with_settings(classifier=options.classifier, names=False if options.no_names else None)
    return known.with_examples(annotations)


if __name__ == "__main__":
    run(main)
