"""What the name of a clip says about it."""

import re
from pathlib import PurePath

from cpde_core.io.folders import normalize_unicode

_CONTAINERS = (
    ".3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .m2t .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .qt "
    ".rmvb .ts .vob .webm .wmv .wtv .y4m"
)
_CAMERAS = ".cine .dav .insv .lrf .lrv .mod .tod .vro"
_RAW_STREAMS = ".264 .265 .h264 .h265 .hevc .ivf .m1v .m2v .mjpeg .mjpg .obu"
VIDEO_SUFFIXES = frozenset(f"{_CONTAINERS} {_CAMERAS} {_RAW_STREAMS}".split())

_KINETICS = re.compile(r"([\w-]{11})(_\d{6}_\d{6})?", re.ASCII)
_UCF101 = re.compile(r"(v_.+_g\d+)_c\d+")
_HMDB51 = re.compile(r"(.+)_[a-z]_[nc]m_np\d+_[a-z]+_(?:goo|med|bad)_\d+")


def suffix_of(name: str) -> str:
    """In lower case, with its dot."""
    return name[name.rfind(".") :].lower() if "." in name else ""


def is_video(name: str) -> bool:
    """By the name alone. `clips_under` also looks into files whose suffix says nothing."""
    return suffix_of(name) in VIDEO_SUFFIXES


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


def is_surely_youtube_id(identity: str) -> bool:
    """A name such as `clip_000001` only has the length of one."""
    return not re.fullmatch(r"[A-Za-z]*[_-]?[a-z_]*[\d_-]*", identity)


def source_video(name: str) -> str | None:
    """The video that a UCF101 or HMDB51 clip was cut from."""
    stem = clip_stem(PurePath(name).name)
    match = _UCF101.fullmatch(stem) or _HMDB51.fullmatch(stem)
    return match[1] if match else None
