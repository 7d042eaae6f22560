"""Names for the files that are made from videos and labels."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from cpde_core.io.folders import normalize_unicode
from cpde_video.data.names import clip_stem

MAX_NAME_BYTES = 120

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def safe_names(texts: Iterable[str]) -> list[str]:
    """A file name for each text that every system takes, and that differs from the others by more than case."""
    names, taken = [], set()
    repeats: Counter[str] = Counter()
    for text in texts:
        base = _FORBIDDEN.sub("_", normalize_unicode(text)).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        base = base.lstrip(". -").rstrip(". ") or "_"
        name = base = f"_{base}" if _WINDOWS_DEVICE.fullmatch(base) else base
        while name.casefold() in taken:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        taken.add(name.casefold())
        names.append(name)
    return names


def video_names(videos: Sequence[Path]) -> list[str]:
    """Each video's stem, after its folder's name where two videos share one."""
    stems = [clip_stem(video.name) for video in videos]
    counts = Counter(stem.casefold() for stem in stems)
    return safe_names(
        stem if counts[stem.casefold()] == 1 else f"{video.absolute().parent.name}_{stem}"
        for video, stem in zip(videos, stems, strict=True)
    )
