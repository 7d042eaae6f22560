"""Opening a camera, an address or this process's standard input in FFmpeg."""

import ssl
import sys

import av
import certifi
from av.container import InputContainer
from av.device import enumerate_input_devices

from cpde_video.decoding.source import VideoError
from cpde_video.decoding.video_file import open_container
from cpde_video.live.source import PROTOCOLS, LiveSource

MAX_SILENT_SECONDS = 10
# In microseconds. FFmpeg would study a transport stream for 7 s before it gave a frame.
_PROBING = {"analyzeduration": "1000000"}


def open_source(source: LiveSource, frame_rate: float | None) -> InputContainer:
    rate = {"framerate": str(frame_rate)} if frame_rate else {}
    if source.kind == "camera":
        driver, device, options = camera_of(source, sys.platform)
        return av.open(device, "r", driver, options | rate, timeout=MAX_SILENT_SECONDS)
    if source.kind == "pipe":
        # Unlike `pipe:`, this can seek in a file, as MP4 may need.
        return open_container("fd:", _PROBING | rate | {"protocol_whitelist": "fd"})
    options = {
        "protocol_whitelist": PROTOCOLS[source.scheme],
        "rtsp_flags": "prefer_tcp",
        "overrun_nonfatal": "1",
        # Unasked, FFmpeg would give a password to any server that claims the name.
        "tls_verify": "1",
        "ca_file": ssl.get_default_verify_paths().cafile or certifi.where(),
    }
    if source.scheme.startswith("rtsp"):
        # It hands a transport stream inside it to that format's reader.
        options["format_whitelist"] = "rtsp,mpegts"
    return open_container(source.location, _PROBING | rate | options, timeout=MAX_SILENT_SECONDS)


def camera_of(source: LiveSource, platform: str) -> tuple[str, str, dict[str, str]]:
    """FFmpeg's driver, its name for the camera, and its options."""
    camera = source.location.removeprefix("video=")
    if platform == "darwin":
        # Its default, 29.97, is a rate that built-in cameras refuse.
        return "avfoundation", f"{camera}:none", {"framerate": "30"}
    if platform != "win32":
        return "v4l2", f"/dev/video{camera}" if camera.isdecimal() else camera, {}
    if camera.isdecimal():
        names = [each.name for each in enumerate_input_devices("dshow") if "video" in each.media_types]
        if int(camera) >= len(names):
            raise VideoError(source.name, f"this machine has {len(names)} cameras, counted from 0.")
        camera = names[int(camera)]
    return "dshow", f"video={camera}", {}
