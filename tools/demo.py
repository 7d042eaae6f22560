"""Run the whole pipeline, and then the recogniser, on synthetic clips. It needs no data set."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from cpde_cli.command import call, run
from cpde_core.errors import CpdeError
from cpde_core.io.files import holds_files, write_file
from cpde_core.reports.text import printable
from cpde_video.recognition.defaults import DEFAULT_MODEL

_NOTICE = "These clips are synthetic, drawn by `cpde demo`. Figures measured on them say nothing about real video.\n"
_NEXT_STEPS = """
With your own clips, in one folder for each action:
  cpde learn EXAMPLES -o actions.cpde
  cpde predict actions.cpde CLIP_OR_FOLDER
  cpde scan actions.cpde LONG_VIDEO

With your copy of Kinetics:
  cpde extract-frames data.root=VIDEOS data.splits=cmn store=stores/kinetics
  cpde train-video experiment=kinetics_cpde store=stores/kinetics out=runs/cpde
  cpde evaluate-video model=runs/cpde store=stores/kinetics out=runs/cpde/test

Open this report in a browser:
  {report}

To mark, find and review actions in long videos, try the studio:
  {studio}"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde demo", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("cpde-demo"), help="folder (default: %(default)s)")
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="the backbone (default: %(default)s; dinov2 is a smaller download)"
    )
    options = parser.parse_args(arguments)
    from cpde_video.backbones.registry import find_backbone
    from cpde_video.experiments.synthetic import render_data_set
    from cpde_video.experiments.synthetic_footage import render_footage
    from cpde_video.studio.place import PROJECT_NAME

    folder, model = options.output, options.model
    if holds_files(folder) and not (folder / "SYNTHETIC.txt").exists():
        raise CpdeError(f"{folder} holds other files. Choose another folder with -o.")
    find_backbone(model)
    print(_NOTICE, end="", file=sys.stderr)
    write_file(folder / "SYNTHETIC.txt", _NOTICE)
    render_data_set(folder, clips_per_class=6)
    render_footage(folder / "footage", folder / "footage" / PROJECT_NAME)

    store, trained, recognizer, report = (folder / name for name in ("store", "run", "actions.cpde", "report.html"))
    call(
        "extract-frames",
        f"data.root={folder / 'videos'}",
        f"data.splits={folder / 'splits'}",
        f"store={store}",
        "frames=8",
    )
    call("train-video", "experiment=kinetics_modern", f"backbone={model}", f"store={store}", f"out={trained}")
    for name, out in ((model, "untrained"), (trained, "trained")):
        call("evaluate-video", f"model={name}", f"store={store}", f"out={folder / 'results' / out}")
    call("learn", folder / "examples", "-o", recognizer, "--model", model)
    call("predict", recognizer, folder / "new")
    call("explain", recognizer, folder / "new" / "kick a ball.mp4", "-o", report, quiet=True)
    studio = [_program(), "studio", str(folder / "footage"), *(["--model", model] if model != DEFAULT_MODEL else [])]
    print(_NEXT_STEPS.format(report=printable(report.resolve()), studio=printable(shlex.join(studio))))


def _program() -> str:
    """After `make demo`, the environment that holds `cpde` is not on the PATH."""
    return sys.argv[0] if Path(sys.argv[0]).stem == "cpde" and not shutil.which("cpde") else "cpde"


if __name__ == "__main__":
    run(main)
