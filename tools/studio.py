"""Mark a few examples of an action in a folder's videos, review the rest, and export them, in a browser.

The first line of output is the address to open. Every edit is saved as it is made. Stop it with Ctrl-C.
"""

import argparse
import sys
import threading
import webbrowser
from pathlib import Path

from cpde_cli.arguments import add_hardware_arguments
from cpde_cli.command import run
from cpde_core.reports.text import printable
from cpde_video.recognition.defaults import DEFAULT_MODEL
from cpde_video.studio.options import USUAL_PORT, ModelOptions


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("cpde studio", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="with videos, at any depth; they are never changed")
    parser.add_argument("--port", type=int, metavar="N", help=f"default: {USUAL_PORT}, or any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--project",
        type=Path,
        metavar="FILE.json",
        help="where the work is kept (default: in FOLDER, or in your data folder if that is read-only)",
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="as for `cpde learn` (default: %(default)s)")
    add_hardware_arguments(parser)
    options = parser.parse_args(arguments)
    from cpde_video.studio.server import Server
    from cpde_video.studio.session import Studio

    model = ModelOptions(options.model, options.device, options.precision)
    with Studio(options.folder, options.project, model) as studio:
        server = Server(studio, options.port)
        print(server.address, flush=True)
        print(f"Your work is kept in {printable(studio.project.path)}. Press Ctrl-C to stop.", file=sys.stderr)
        if not options.no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[server.one_time_address], daemon=True).start()
        server.run()


if __name__ == "__main__":
    run(main)
