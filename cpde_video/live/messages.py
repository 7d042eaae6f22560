"""What a feed asks of its capturing process, and what comes back besides frames. No answer quotes the address."""

from dataclasses import dataclass

from cpde_video.live.source import LiveSource

# The request travels in this variable: the standard input may carry the video, and any user can read the arguments.
REQUEST_VARIABLE = "CPDE_CAPTURE"


@dataclass(frozen=True)
class Request:
    source: LiveSource
    frame_rate: float | None


@dataclass(frozen=True)
class Notice:
    text: str
    is_break: bool = False  # the open actions end here


@dataclass(frozen=True)
class Ending:
    """The last message of a connection."""

    failure: str | None = None  # None at the end of a pipe or a recording
    may_pass: bool = True  # whether it is worth trying again, even if the source has never given a picture
    is_final: bool = False  # to try again would start a recording over
