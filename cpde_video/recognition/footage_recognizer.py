"""The half of `ActionRecognizer` that works on footage."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from os import PathLike

from cpde_video.annotations.read import Location
from cpde_video.decoding.pool import Decoders
from cpde_video.decoding.source import VideoError
from cpde_video.features.model import VideoModel
from cpde_video.footage.held_out import held_out_scores
from cpde_video.footage.index import FootageIndex, index_video
from cpde_video.footage.scanner import Scanner
from cpde_video.footage.scored import ScoredVideo, timelines_of
from cpde_video.footage.settings import SCAN_THRESHOLD, check_scan
from cpde_video.footage.videos import Video, videos_in
from cpde_video.live import watching
from cpde_video.live.events import Event
from cpde_video.live.feed import Feed
from cpde_video.live.stream import ActionStream
from cpde_video.recognition import learning
from cpde_video.recognition.classifier import ClipClassifier
from cpde_video.recognition.defaults import PREDICT_THRESHOLD
from cpde_video.recognition.knowledge import Knowledge
from cpde_video.recognition.scanners import scanner_of, warn_of_another_scene
from cpde_video.recognition.teaching import (
    Teaching,
    as_annotations,
)
from cpde_video.recognition.testing import Assessment, Examiner, as_truth
from cpde_video.reporting.scoring.footage import FootageScores
from cpde_video.reporting.timeline import Timeline


class FootageRecognizer:
    model: VideoModel
    knowledge: Knowledge
    clip_classifier: ClipClassifier
    decoders: Decoders

    def scan(
        self,
        video: Video | FootageIndex,
        threshold: float = SCAN_THRESHOLD,
        window_seconds: float | None = None,
        *,
        shortest_seconds: float = 0,
        bridge_seconds: float = 0,
    ) -> Timeline:
        """Find the actions in a long video, a range of one, or a folder of frames. A bad file raises `VideoError`.

        Args:
            window_seconds: How much footage makes a clip, where marks do not judge it; by default 2.
            shortest_seconds: Shorter segments are dropped.
            bridge_seconds: Segments of one action with no more than this between them are joined.
        """
        check_scan(threshold, window_seconds, shortest_seconds, bridge_seconds)
        scored = self.score(video, window_seconds)
        return scored.timeline(threshold, shortest_seconds=shortest_seconds, bridge_seconds=bridge_seconds)

    def scan_each(
        self,
        videos: Video | Iterable[Video],
        threshold: float = SCAN_THRESHOLD,
        window_seconds: float | None = None,
        *,
        shortest_seconds: float = 0,
        bridge_seconds: float = 0,
    ) -> Iterator[Timeline | VideoError]:
        """`scan` videos and folders of them. Results come one by one, with the error in place of each bad file."""
        check_scan(threshold, window_seconds, shortest_seconds, bridge_seconds)
        return timelines_of(self.score_each(videos, window_seconds), threshold, shortest_seconds, bridge_seconds)

    def stream(
        self,
        threshold: float = SCAN_THRESHOLD,
        window_seconds: float | None = None,
        *,
        lag_seconds: float | None = None,
    ) -> ActionStream:
        """`scan`, for frames that are pushed as they come. A longer lag brings its segments nearer to a scan's."""
        return ActionStream(self.model, self.scanner(window_seconds), threshold, lag_seconds)

    def watch(
        self,
        source: str | int | PathLike[str],
        threshold: float = SCAN_THRESHOLD,
        window_seconds: float | None = None,
        *,
        lag_seconds: float | None = None,
        frame_rate: float | None = None,
        give_up_seconds: float = math.inf,
    ) -> Generator[Event, None, None]:
        """The events of a camera, a pipe or a stream's address, until it ends or this is closed. See `Feed`."""
        with Feed(source, frame_rate, give_up_seconds) as feed:
            yield from watching.watch(self.stream(threshold, window_seconds, lag_seconds=lag_seconds), feed)

    def index(self, video: Video, on_progress: Callable[[FootageIndex], object] | None = None) -> FootageIndex:
        """The slow part of a scan, which is cached. See `index_video`."""
        return index_video(self.model, video, on_progress)

    def score(self, video: Video | FootageIndex, window_seconds: float | None = None) -> ScoredVideo:
        """Every action's score at every step, from which come timelines at any threshold, and candidates for review."""
        scanner = self.scanner(window_seconds)
        return warn_of_another_scene(scanner.score(video if isinstance(video, FootageIndex) else self.index(video)))

    def score_each(
        self, videos: Video | Iterable[Video], window_seconds: float | None = None
    ) -> Iterator[ScoredVideo | VideoError]:
        """`score`, in the manner of `scan_each`."""
        scanner = self.scanner(window_seconds)
        for video in videos_in(videos):
            try:
                yield warn_of_another_scene(scanner.score(self.index(video)))
            except VideoError as error:
                yield error

    def scanner(self, window_seconds: float | None = None) -> Scanner:
        check_scan(window_seconds=window_seconds)
        return scanner_of(self.model, self.knowledge, self.clip_classifier, window_seconds)

    def test(
        self,
        truth: Teaching,
        threshold: float | None = None,
        *,
        fully_annotated: bool | None = None,
        videos: Location | None = None,
        window_seconds: float | None = None,
        shortest_seconds: float = 0,
        bridge_seconds: float = 0,
    ) -> Assessment:
        """Score it on clips or marked footage, given as for `from_examples`. What it was taught is not counted.

        The threshold is by default `predict`'s for clips and `scan`'s for footage. Unmarked time counts as none of the
        actions, unless `fully_annotated` is False or cpde's own file says otherwise.
        """
        for_clips, for_footage = (PREDICT_THRESHOLD, SCAN_THRESHOLD) if threshold is None else (threshold, threshold)
        check_scan(for_footage, window_seconds, shortest_seconds, bridge_seconds)
        annotations = as_truth(as_annotations(truth, videos), fully_annotated)
        examiner = Examiner(self.model, self.decoders, self.knowledge.lessons)
        clips = examiner.clips(annotations.clips, self.clip_classifier, for_clips)
        scanner = self.scanner(window_seconds)
        timeline = partial(ScoredVideo.timeline, shortest_seconds=shortest_seconds, bridge_seconds=bridge_seconds)
        return examiner.assessment(clips, *examiner.footage(annotations.videos, scanner, timeline, for_footage))

    def held_out_footage(self) -> FootageScores | None:
        """How well the marks teach, by leaving out whole videos. None unless two videos have an action marked."""
        videos = self.knowledge.videos
        clips = learning.clips_as_footage(self.model, self.knowledge.examples, videos)
        return held_out_scores([video.footage for video in videos], clips)
