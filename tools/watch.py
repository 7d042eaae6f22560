"""Find the taught actions in live video, and print a JSON line as each starts and ends.

It runs until the pipe ends, or until Ctrl-C or SIGTERM. A camera or stream that is lost is tried again.
"""

import argparse
import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cpde_cli.arguments import add_scan_threshold, add_window_argument, open_recognizer, recognizer_parser
from cpde_cli.command import run
from cpde_video.footage.settings import check_scan
from cpde_video.live.source import may_hold_secrets, without_secrets


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    check_scan(options.threshold, options.window)
    from cpde_video.live.feed import Feed

    # The feed starts before torch is imported, or a live pipe would pile up and then look like a recording.
    with Feed(options.source, options.frame_rate, options.give_up) as feed, _on_signals(feed.stop):
        from cpde_video.live.watching import watch

        stream = open_recognizer(options).stream(options.threshold, options.window, lag_seconds=options.lag)
        for event in watch(stream, feed):
            print(event.as_json(), flush=True)
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = recognizer_parser("watch", __doc__, threshold=None)
    parser.add_argument(
        "source",
        metavar="CAMERA_OR_STREAM",
        help="a camera's number or device, - or a FIFO for a pipe, or an address such as rtsp://host/path",
    )
    add_scan_threshold(parser)
    add_window_argument(parser)
    parser.add_argument("--lag", type=float, metavar="SECONDS", help="the longest wait for an event (default: 6 or 7)")
    parser.add_argument("--frame-rate", type=float, help="to ask of a camera, or that of a bare stream such as MJPEG")
    parser.add_argument(
        "--give-up", type=float, default=math.inf, metavar="SECONDS", help="stop reconnecting (default: never)"
    )
    # Messages quote a word that is in the wrong place, so only the source gets its secrets back.
    shown = list(map(_shown, arguments))
    options, unknown = parser.parse_known_intermixed_args(shown)
    if unknown:
        names = " ".join(word.partition("=")[0] if word.startswith("--") else "…" for word in unknown)
        parser.error(f"unrecognized arguments: {names} (put an address in quotes)")
    typed = dict(zip(shown, arguments, strict=True))
    options.source = typed.get(options.source, options.source)
    return options


def _shown(word: str) -> str:
    name, sign, value = word.partition("=") if word.startswith("--") else ("", "", word)
    return name + sign + (without_secrets(value) if may_hold_secrets(value) else value)


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal lets the open actions end. A second has its usual effect."""

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def handle(*_: object) -> None:
        stop()
        restore()

    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for number in usual:
        signal.signal(number, handle)
    try:
        yield
    finally:
        restore()


if __name__ == "__main__":
    run(main)
