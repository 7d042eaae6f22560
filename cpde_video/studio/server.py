"""Listening on this computer alone."""

import logging
import secrets
import socket
import sys
from contextlib import suppress

import uvicorn

from cpde_core.errors import CpdeError
from cpde_video.studio.app import MAX_WAIT_SECONDS, create_app
from cpde_video.studio.guard import Guard
from cpde_video.studio.options import USUAL_PORT
from cpde_video.studio.session import Studio

_LOOPBACK = "127.0.0.1"
# The model's threads hand the interpreter over to a request this soon, where Python's default is five times as long.
_SWITCH_SECONDS = 0.001


class Server:
    """It takes connections from the moment that it is made, and answers them once it runs."""

    def __init__(self, studio: Studio, port: int | None = None) -> None:
        self._socket = _listen(port)
        token, ticket = secrets.token_urlsafe(18), secrets.token_urlsafe(18)
        origin = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}"
        self.address, self.one_time_address = f"{origin}/{token}/", f"{origin}/{ticket}/"
        config = uvicorn.Config(
            Guard(create_app(studio), token, ticket),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2 * MAX_WAIT_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until `stop`, or Ctrl-C."""
        sys.setswitchinterval(_SWITCH_SECONDS)
        # A paused player holds its connection until it is cut, which is no fault.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not self._server.should_exit)
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    """The usual port is tried first, since a browser keeps unsaved edits by address."""
    if port is None:
        with suppress(CpdeError):
            return _listen(USUAL_PORT)
    try:
        listener = socket.create_server((_LOOPBACK, port or 0))
    except (OSError, OverflowError) as error:
        raise CpdeError(f"Port {port} cannot be used ({error}). Choose another, or leave out --port.") from error
    # Otherwise the body of each answer waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
