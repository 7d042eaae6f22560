"""What every command does around its work: messages to stderr, and mistakes without a traceback."""

import io
import logging
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from cpde_core.errors import CpdeError
from cpde_core.memory import reporting_out_of_memory
from cpde_core.reports.text import printable

Main = Callable[[list[str]], int | None]

_OPTION = re.compile(r"-[a-z]?|--[a-z-]*")


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, record.getMessage().split("\n")))


def run(main: Main, arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command's `main` and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Files and pipes get UTF-8, whatever the code page is. File names need not be valid Unicode.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter())
    for package in ("cpde_cli", "cpde_core", "cpde_image", "cpde_video"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
    report = logging.getLogger(__name__).error
    try:
        with reporting_out_of_memory("Close other programs, or give it less at a time."):
            status = main([_as_path(word) for word in (sys.argv[1:] if arguments is None else arguments)])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except (CpdeError, OSError) as error:
        report("error: %s", error)
        status = 1
    except KeyboardInterrupt:
        report("Interrupted. Run the same command again to continue.")
        status = 130
    sys.exit(status)


def _as_path(word: str) -> str:
    """YouTube ids may start with a dash, and a shell glob gives such files no folder in front."""
    is_file = word.startswith("-") and not _OPTION.fullmatch(word) and os.access(word, os.F_OK)
    return f"./{word}" if is_file else word


def call(*words: object, quiet: bool = False) -> None:
    """Run another `cpde` command as a user would. Several GPUs need it to have a process of its own."""
    arguments = list(map(str, words))
    logging.getLogger(__name__).info("\n$ cpde %s", shlex.join(arguments))
    sys.stdout.flush()
    if subprocess.run([sys.executable, "-m", "cpde_tools", *arguments], stdout=2 if quiet else None).returncode:
        raise CpdeError(f"`cpde {arguments[0]}` failed.")
