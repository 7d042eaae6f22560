"""The arguments that the recogniser's commands share."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cpde_video.footage.settings import SCAN_THRESHOLD

if TYPE_CHECKING:
    from cpde_video.annotations.marks import Annotations
    from cpde_video.decoding.source import VideoRange
    from cpde_video.recognition.recognizer import ActionRecognizer


def recognizer_parser(command: str, description: str | None, threshold: float | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"cpde {command}", description=description)
    parser.add_argument("recognizer", type=Path, metavar="FILE", help="made by `cpde learn`")
    if threshold is not None:
        parser.add_argument(
            "--threshold",
            type=float,
            default=threshold,
            help='answer "none of these" below this familiarity, which is about the share of true clips that it '
            "costs; 0 labels everything (default: %(default)s)",
        )
    parser.add_argument("--model", help="where the recogniser's weights or run now lie, if they have moved")
    add_hardware_arguments(parser)
    return parser


def add_hardware_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda", "mps"])
    parser.add_argument("--precision", default="auto", choices=["auto", "float32", "bfloat16", "int8"])


def add_annotation_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("marked footage")
    group.add_argument("--fully-annotated", action="store_true", help="unmarked time holds none of the actions")
    group.add_argument("--videos", type=Path, metavar="FOLDER", help="where to look for the videos that are named")
    group.add_argument("--tiers", nargs="+", default=(), metavar="TIER", help="ELAN's tiers to read (default: all)")
    group.add_argument("--frame-rate", type=float, help="at which Label Studio counted frames (default: the video's)")
    return group


def add_scan_threshold(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=float,
        default=SCAN_THRESHOLD,
        help="from 0, which labels everything, to 1; raise it for fewer false segments (default: %(default)s)",
    )


def add_segment_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("segments")
    add_seconds = partial(group.add_argument, type=float, metavar="SECONDS")
    add_seconds("--shortest", default=0, help="drop shorter segments")
    add_seconds("--bridge", default=0, help="join segments of one action that have no more than this between them")
    add_window_argument(group)


def add_window_argument(parser: argparse._ActionsContainer) -> None:
    description = "how much footage makes a clip, for actions that have no marks (default: 2)"
    parser.add_argument("--window", type=float, metavar="SECONDS", help=description)


def add_format_arguments(parser: argparse.ArgumentParser, item: str) -> None:
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", dest="format", action="store_const", const="json", help=f"one JSON line {item}")
    formats.add_argument("--csv", dest="format", action="store_const", const="csv")
    parser.set_defaults(format="table")


def open_recognizer(options: argparse.Namespace) -> "ActionRecognizer":
    from cpde_video.recognition.recognizer import ActionRecognizer

    return ActionRecognizer.load(options.recognizer, options.model, device=options.device, precision=options.precision)


def open_annotations(locations: list[Path], options: argparse.Namespace) -> "Annotations":
    from cpde_video.annotations.read import read_annotations

    return read_annotations(
        locations, options.videos, options.fully_annotated, tiers=options.tiers, frame_rate=options.frame_rate
    )


def add_range_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--start", metavar="TIME", help="in seconds or as [h:]mm:ss (default: the video's start)")
    parser.add_argument("--end", metavar="TIME", help="likewise (default: the video's end)")


def open_range(video: Path, options: argparse.Namespace, recognizer: "ActionRecognizer") -> "Path | VideoRange":
    from cpde_video.annotations.times import parse_seconds
    from cpde_video.decoding.source import VideoRange

    if not (options.start or options.end):
        return video
    start, end = (
        parse_seconds(text, f"--{name}", name, decimal_commas=False) if text else None
        for name, text in (("start", options.start), ("end", options.end))
    )
    return VideoRange(video, start or 0, recognizer.decoders.duration(video) if end is None else end)
