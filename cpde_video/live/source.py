"""What a user may watch, and what may be said of it. An address can hold a secret anywhere but in its host."""

import os
import re
import stat
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from cpde_core.errors import CpdeError

# All that FFmpeg may open on behalf of each scheme. None of it reaches local files.
PROTOCOLS = {
    "http": "http,https,httpproxy,tcp,tls",
    "https": "https,httpproxy,tcp,tls",
    "rtmp": "rtmp,tcp",
    "rtmps": "rtmps,tcp,tls",
    "rtsp": "rtp,tcp,udp",
    "rtsps": "rtp,tcp,tls,udp",
    "srt": "srt",
    "tcp": "tcp",
    "udp": "udp",
}
_SCHEME = re.compile(r"([A-Za-z]+)://")
# It fails on an @ after the host's place, where a password with a bare / cannot be told from a path.
_HOST = re.compile(r"[A-Za-z]+://(?:[^/?#]*@)?((?:[\w.-]+|\[[\w:.]+\])(?::\d{1,5})?)(?:[/?#][^@]*)?")


@dataclass(frozen=True)
class LiveSource:
    kind: Literal["camera", "network", "pipe"]  # a file is read as a pipe is
    name: str  # safe to show
    location: str = field(repr=False)

    @classmethod
    def of(cls, typed: str | int | os.PathLike[str]) -> Self:
        text = str(typed)
        if text == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise CpdeError("`-` reads video from a pipe, and none is connected. Put `ffmpeg ... - |` in front.")
            return cls("pipe", "the pipe", text)
        if text.isdecimal() or text.startswith("video="):
            return cls("camera", f"camera {text.removeprefix('video=')}", text)
        if (scheme := _SCHEME.match(text := text.strip())) and scheme[1].lower() in PROTOCOLS:
            return cls("network", without_secrets(text), scheme[0].lower() + text[scheme.end() :])
        if not os.access(typed := str(typed), os.F_OK) or Path(typed).is_dir():
            # It may be an address with a slip in it, and so is not repeated.
            raise CpdeError(
                "There is no such camera, pipe or file. Give a camera's number or device, - for a pipe, "
                f"or an address that starts with one of {', '.join(f'{each}://' for each in PROTOCOLS)}."
            )
        is_camera = stat.S_ISCHR(Path(typed).stat().st_mode) and Path(typed).resolve().name.startswith("video")
        return cls("camera" if is_camera else "pipe", typed, typed)

    @property
    def scheme(self) -> str:
        return self.location.partition(":")[0]


def without_secrets(address: str) -> str:
    """Only the scheme, host and port, as keys and tokens go in paths too."""
    if not (scheme := _SCHEME.match(address)):
        return "…"
    return scheme[0] + (host[1] if (host := _HOST.fullmatch(address)) else "…")


def may_hold_secrets(word: str) -> bool:
    return bool(re.search(r"://|[@?]", word)) and not os.access(word, os.F_OK)
