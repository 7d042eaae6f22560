"""Write a recogniser as one ONNX file, from RGB frames to probabilities. It runs without cpde or PyTorch."""

import logging
from pathlib import Path

from cpde_cli.arguments import open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_core.io.outputs import check_output
from cpde_video.recognition.defaults import PREDICT_THRESHOLD


def main(arguments: list[str]) -> None:
    parser = recognizer_parser("export", __doc__, PREDICT_THRESHOLD)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.onnx")
    # The file's precision should not depend on whether this machine has a GPU.
    parser.set_defaults(device="cpu")
    options = parser.parse_args(arguments)
    check_output(options.output, ".onnx")
    open_recognizer(options).export(options.output, options.threshold)
    logging.getLogger("cpde_cli").info("Wrote %s (%.0f MB).", options.output, options.output.stat().st_size / 1e6)


if __name__ == "__main__":
    run(main)
