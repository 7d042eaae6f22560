"""Indexing the folder in the background, with the video that the user is looking at first."""

import threading
from collections.abc import Callable
from functools import partial

from cpde_video.decoding.source import VideoError
from cpde_video.features.model import VideoModel
from cpde_video.footage.index import FootageIndex, cached_index, index_video
from cpde_video.studio.catalogue import Catalogue, Video
from cpde_video.studio.changes import Changes


class _Interrupted(Exception):
    """Another video is wanted sooner, or none is."""


class Indexer:
    def __init__(
        self, model: VideoModel, catalogue: Catalogue, changes: Changes, urgency: Callable[[Video], int]
    ) -> None:
        self.indexes: dict[Video, FootageIndex] = {}
        self.problems: dict[Video, str] = {}
        self._model, self._catalogue, self._changes, self._urgency = model, catalogue, changes, urgency

    @property
    def is_done(self) -> bool:
        return all((index := self.indexes.get(video)) and index.is_complete for video in self._candidates())

    def run(self, stop: threading.Event) -> None:
        while True:
            seen = self._changes.counts("videos")
            if stop.is_set():
                return
            self._read_cache()
            if video := self._next():
                self._index(video, stop)
            else:
                self._changes.wait(seen)

    def forget(self, video: Video) -> None:
        """For one whose features have left the cache."""
        self.indexes.pop(video, None)
        self._changes.announce("videos")

    def _read_cache(self) -> None:
        new = [video for video in self._candidates() if video not in self.indexes]
        for video in new:
            try:
                self.indexes[video] = cached_index(self._model, self._catalogue.readable(video))
            except VideoError as error:
                self.problems[video] = error.reason
        if new:
            self._changes.announce("videos")

    def _candidates(self) -> list[Video]:
        return [video for video in self._catalogue.videos.values() if video not in self.problems]

    def _next(self) -> Video | None:
        waiting = (each for each in self._candidates() if (index := self.indexes.get(each)) and not index.is_complete)
        return max(waiting, key=self._urgency, default=None)

    def _index(self, video: Video, stop: threading.Event) -> None:
        try:
            self.indexes[video] = index_video(self._model, video.path, partial(self._on_progress, video, stop))
        except _Interrupted:
            pass
        except VideoError as error:
            self.problems[video] = error.reason
        self._changes.announce("videos")

    def _on_progress(self, video: Video, stop: threading.Event, index: FootageIndex) -> None:
        self.indexes[video] = index
        self._changes.announce("videos")
        rival = self._next()
        if stop.is_set() or (not index.is_complete and rival and self._urgency(rival) > self._urgency(video)):
            raise _Interrupted
