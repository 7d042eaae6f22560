"""The folder's videos. They are the only files that the studio serves."""

import json
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from natsort import natsorted

from cpde_core.errors import CpdeError
from cpde_core.io.cache import Cache, trim_cache
from cpde_core.io.files import hash_values, stamp
from cpde_core.io.folders import normalize_unicode
from cpde_video.data.search import ClipSearch
from cpde_video.decoding.frame_folder import frame_files
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError
from cpde_video.studio.changes import Changes
from cpde_video.studio.edits import own_path
from cpde_video.studio.pictures import Codec, Facts, encode_piece, probe

MAX_VIDEOS = 20_000

# Change this with anything that changes what `pictures` makes.
_REVISION = 1
_PIECES_BETWEEN_TRIMS = 300


@dataclass(frozen=True)
class Video:
    """One state of a file. When the file changes, it is another `Video` with the same `id`."""

    id: str
    name: str  # its path within the folder
    path: Path
    stamp: tuple[int, int, int] | None


def video_id(path: Path) -> str:
    return hash_values(path)[:12]


class Catalogue:
    def __init__(self, folder: Path, changes: Changes) -> None:
        self.folder, self._changes = folder, changes
        self.videos: dict[str, Video] = {}
        self.facts: dict[Video, Facts] = {}
        self.problems: dict[Video, str] = {}
        self._decoders, self._lock = Decoders(2), threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """List the folder again."""
        with self._lock:
            videos: dict[str, Video] = {}
            for found in ClipSearch().clips_under(self.folder):
                path, name = own_path(found), normalize_unicode(found.relative_to(self.folder).as_posix())
                video = Video(video_id(path), name, path, stamp(path) if path.exists() else None)
                videos.setdefault(video.id, video)
                if len(videos) > MAX_VIDEOS:
                    raise CpdeError(f"{self.folder} holds over {MAX_VIDEOS:,} videos. Open one of its folders.")
            if videos != self.videos:
                self.videos = dict(natsorted(videos.items(), key=lambda item: item[1].name))
                self._changes.announce("videos")

    def video(self, identifier: str) -> Video:
        if identifier not in self.videos:
            raise CpdeError("That video is no longer in the folder.")
        return self.videos[identifier]

    def at(self, path: Path) -> Video | None:
        return self.videos.get(video_id(path))

    def readable(self, video: Video) -> Path:
        """Its path, unless a link leads from there out of the folder."""
        files = [video.path, *(frame_files(video.path) if video.path.is_dir() and self._holds(video.path) else [])]
        if not all(map(self._holds, files)):
            raise VideoError(video.name, "it links to a place outside the folder. Open a folder that holds both.")
        return video.path

    def examine(self, video: Video) -> None:
        """Put it among the `facts`, or else the `problems`."""
        if video not in self.facts and video not in self.problems:
            with suppress(VideoError):
                self.probed(video)

    def probed(self, video: Video) -> tuple[Facts, bytes]:
        """Its facts and thumbnail."""
        try:
            path, cache = self.readable(video), self._cache(video)
            stored, thumbnail = cache.get_all(["facts", "thumbnail"])
            if stored and thumbnail:
                facts = Facts(**json.loads(stored))
            else:
                facts, thumbnail = self._decoders.call(probe, path)
                cache.update({"facts": json.dumps(asdict(facts)).encode(), "thumbnail": thumbnail})
        except VideoError as error:
            self.problems[video] = error.reason
            raise
        self.facts[video] = facts
        self.problems.pop(video, None)
        return facts, thumbnail

    def piece(self, video: Video, number: int, codec: Codec) -> bytes:
        """Part of the copy that is played where the file itself cannot be. Only what is watched is ever made."""
        facts, cache, key = self.probed(video)[0], self._cache(video), f"{codec}/{number}"
        if not 0 <= number * facts.piece_frames <= facts.seconds * facts.frame_rate:
            raise CpdeError(f"{video.name} has no piece {number}.")
        if (piece := cache.get(key)) is None:
            piece = self._decoders.call(encode_piece, video.path, facts, number, codec)
            cache.update({key: piece})
            if number % _PIECES_BETWEEN_TRIMS == 0:
                trim_cache()
        return piece

    def close(self) -> None:
        self._decoders.close()

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.folder)

    def _cache(self, video: Video) -> Cache:
        return Cache(f"studio-{video.path.name}", _REVISION, video.path, video.stamp)
