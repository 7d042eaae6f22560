"""Pushing frames, and serving bytes on loopback."""

import re
import socket
import struct
import threading
from contextlib import contextmanager, suppress

import av

from tests.footage.scenes import RATE

UNSEEN = [(4, 7, "jump"), (11, 16, "wave")]


def push_all(stream, frames, times=None):
    times = [number / RATE for number in range(len(frames))] if times is None else times
    events = [event for frame, time in zip(frames, times, strict=True) for event in stream.push(frame, time)]
    return events + stream.close()


def segments(events):
    """Checks that starts and ends pair up."""
    begun, found = set(), []
    for event in events:
        key = event.label, event.start_seconds
        assert (key in begun) == (event.kind == "end")
        begun ^= {key}
        if event.kind == "end":
            found.append((event.start_seconds, event.end_seconds, event.label))
    assert not begun
    return found


def http(body, status="200 OK", *headers):
    return "\r\n".join([f"HTTP/1.0 {status}", *headers, "", ""]).encode() + body


def rtsp(recording):
    """A camera's side of RTSP over TCP (RFC 2326), with each H.264 unit in an RTP packet of its own (RFC 6184)."""
    description = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:picture\r\n"
    headers = "Session: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1\r\n"

    def answer(connection):
        request = ""
        while not request.startswith("PLAY"):
            request = connection.recv(65536).decode()
            number, body = re.search(r"CSeq: (\d+)", request)[1], description if "DESCRIBE" in request else ""
            reply = f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"
            connection.sendall(reply.encode())
        with av.open(recording) as container:
            units = [(each.pts, unit) for each in container.demux() for unit in bytes(each).split(b"\0\0\1")[1:]]
        for number, (ticks, unit) in enumerate(units):
            connection.sendall(struct.pack("!cBHBBHII", b"$", 0, 12 + len(unit), 0x80, 96, number, ticks, 1) + unit)

    return answer


@contextmanager
def serving(*answers, reads_request=True):
    """Gives each connection the next answer and hangs up, and any further one nothing. Yields `host:port`.

    An answer is bytes, or a function of the connection.
    """

    def serve():
        remaining = iter(answers)
        with suppress(OSError):
            while True:
                with server.accept()[0] as connection, suppress(ConnectionError):
                    if callable(answer := next(remaining, b"")):
                        answer(connection)
                        continue
                    if reads_request:
                        connection.recv(65536)
                    connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"
