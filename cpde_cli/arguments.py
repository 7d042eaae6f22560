"""The arguments that `predict`, `scan` and `explain` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cpde_video.recognition.recognizer import ActionRecognizer


def recognizer_parser(command: str, description: str | None, threshold: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"cpde {command}", description=description)
    parser.add_argument("recognizer", type=Path, metavar="FILE", help="made by `cpde learn`")
    parser.add_argument(
        "--threshold",
        type=float,
        default=threshold,
        help='answer "none of these" below this familiarity, which is about the share of true clips that it costs; '
        "0 labels everything (default: %(default)s)",
    )
    parser.add_argument("--model", help="where the recogniser's weights or run now lie, if they have moved")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    return parser


def open_recognizer(options: argparse.Namespace) -> "ActionRecognizer":
    from cpde_video.recognition.recognizer import ActionRecognizer

    return ActionRecognizer.load(options.recognizer, options.model, device=options.device)
