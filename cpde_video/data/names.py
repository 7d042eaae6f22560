"""What the name of a clip says about it."""

import re
from pathlib import PurePath

from cpde_core.io.folders import normalize_unicode

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .gif .h264 .hevc .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .webm .wmv .y4m".split()  # noqa: E501, SIM905
)

_KINETICS = re.compile(r"([\w-]{11})(_\d{6}_\d{6})?", re.ASCII)
_UCF101 = re.compile(r"(v_.+_g\d+)_c\d+")
_HMDB51 = re.compile(r"(.+)_[a-z]_[nc]m_np\d+_[a-z]+_(?:goo|med|bad)_\d+")


def is_video(name: str) -> bool:
    return name[name.rfind(".") :].lower() in VIDEO_SUFFIXES


def clip_stem(name: str) -> str:
    """A file's name without its video suffixes. Downloaders leave two, as in `a.mp4.mkv`."""
    stem = normalize_unicode(name)
    while is_video(stem):
        stem = stem[: stem.rfind(".")]
    return stem


def youtube_id(stem: str) -> str | None:
    """Kinetics names a clip `<id>` or `<id>_<start>_<end>`, and copies differ in which they use."""
    match = _KINETICS.fullmatch(stem)
    return match[1] if match else None


def source_video(name: str) -> str | None:
    """The video that a UCF101 or HMDB51 clip was cut from."""
    stem = clip_stem(PurePath(name).name)
    match = _UCF101.fullmatch(stem) or _HMDB51.fullmatch(stem)
    return match[1] if match else None
