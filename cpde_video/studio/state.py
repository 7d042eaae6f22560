"""The studio's state as a page sees it, in three parts that change at different rates."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cpde_core.io.folders import normalize_unicode
from cpde_video.reporting.timeline import Segment
from cpde_video.studio.catalogue import Video, video_id
from cpde_video.studio.changes import Part
from cpde_video.studio.session import Studio

MAX_CURVE_POINTS = 6000
_UNFAMILIAR_SHARE = 0.5

Json = dict[str, Any]


def project_state(studio: Studio) -> Json:
    snapshot = studio.project.snapshot
    videos = {
        video_id(video.path): {
            "name": normalize_unicode(video.path.name),
            "fully_annotated": video.fully_annotated,
            "marks": [vars(mark) for mark in video.marks],
        }
        for video in snapshot.work.videos
    }
    return {
        "revision": snapshot.revision,
        "path": normalize_unicode(str(studio.project.path)),
        "actions": snapshot.work.actions,
        "region": snapshot.work.region,
        "videos": videos,
        "undo": snapshot.undo_note,
        "redo": snapshot.redo_note,
        "has_start": studio.start_path.exists(),
    }


def videos_state(studio: Studio) -> Json:
    return {
        "folder": normalize_unicode(studio.catalogue.folder.name),
        "is_loading": not (studio.engine or studio.problem),
        "problem": studio.problem,
        "list": [_video_state(studio, video) for video in studio.catalogue.videos.values()],
    }


def found_state(studio: Studio) -> Json:
    if not (engine := studio.engine):
        return {"revision": -1, "videos": {}, "unfamiliar": []}
    # It is read first, so that it never promises more than the findings hold.
    revision = engine.suggester.revision
    findings = engine.suggester.findings.items()
    return {
        "revision": revision,
        "videos": {video.id: list(map(_segment_state, found.suggestions)) for video, found in findings},
        "unfamiliar": [video.id for video, found in findings if found.scored.foreign_share >= _UNFAMILIAR_SHARE],
    }


PARTS: dict[Part, Callable[[Studio], Json]] = {"project": project_state, "videos": videos_state, "found": found_state}


def queue_state(queue: list[tuple[Path, Segment]]) -> list[Json]:
    return [{"video": video_id(path), **_segment_state(segment)} for path, segment in queue]


def curves_state(studio: Studio, video: Video) -> list[Json]:
    """Each action's score through each take. In a long video, a point is the highest of several steps."""
    if not (found := studio.engine.suggester.findings.get(video) if studio.engine else None):
        return []
    takes = [take for take in found.scored.window_scores() if len(take.times) > 1]
    stride = 1 + sum(len(take.times) for take in takes) // MAX_CURVE_POINTS
    curves = []
    for take in takes:
        step = float(take.times[1] - take.times[0])
        percents = np.maximum.reduceat(100 * take.scores, range(0, len(take.times), stride)).astype(int)
        curves.append(
            {
                "start_seconds": float(take.times[0]) - step / 2,
                "step_seconds": step * stride,
                "percents": list(zip(found.scored.actions, percents.T.tolist(), strict=True)),
            }
        )
    return curves


def _video_state(studio: Studio, video: Video) -> Json:
    facts, indexer = studio.catalogue.facts.get(video), studio.engine.indexer if studio.engine else None
    index = indexer.indexes.get(video) if indexer else None
    return {
        "id": video.id,
        "name": video.name,
        "facts": vars(facts) if facts else None,
        "problem": studio.catalogue.problems.get(video) or (indexer.problems.get(video) if indexer else None),
        "warnings": [normalize_unicode(each.replace(str(video.path), "It")) for each in index.warnings]
        if index
        else [],
        "indexed_seconds": index.indexed_seconds if index else 0,
        "is_indexed": bool(index and index.is_complete),
    }


def _segment_state(segment: Segment) -> Json:
    return {
        "start_seconds": round(float(segment.start_seconds), 3),
        "end_seconds": round(float(segment.end_seconds), 3),
        "label": segment.label,
        "score": round(float(segment.score), 3),
    }
