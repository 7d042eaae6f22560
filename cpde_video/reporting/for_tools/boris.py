"""A BORIS project, as BORIS cannot import its own exports."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from cpde_video.annotations.marks import NOT_THIS
from cpde_video.annotations.probe import frame_rates
from cpde_video.reporting.names import video_names
from cpde_video.reporting.timeline import Timeline, labels_in

_PLAYERS = 8


def boris_project(timelines: Sequence[Timeline], labels: Iterable[str] = ()) -> str:
    """An observation for each video, and a state behaviour for each action. Scores are comments."""
    videos = [timeline.path for timeline in timelines]
    date = datetime.now().isoformat(timespec="seconds")
    observations = zip(video_names(videos), timelines, frame_rates(videos), strict=True)
    project = {
        "project_format_version": "7.0",
        "project_name": "cpde scan",
        "project_date": date,
        "project_description": "",
        "time_format": "hh:mm:ss",
        "subjects_conf": {},
        "behaviors_conf": dict(enumerate(map(_behavior, [*labels_in(timelines, labels), NOT_THIS]))),
        "observations": {name: _observation(timeline, rate, date) for name, timeline, rate in observations},
        "behavioral_categories": [],
        "independent_variables": {},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
    }
    return json.dumps(project, indent=1)


def _behavior(label: str) -> dict[str, object]:
    blanks = dict.fromkeys(("key", "description", "color", "category", "excluded", "coding map"), "")
    return {"type": "State event", "code": label, "modifiers": {}, **blanks}


def _observation(timeline: Timeline, frame_rate: float, date: str) -> dict[str, object]:
    video = timeline.path.resolve().as_posix()
    events = [
        (round(float(time), 3), "", segment.label, "", comment)
        for segment in timeline.segments
        for time, comment in ((segment.start_seconds, f"score {segment.score:.2f}"), (segment.end_seconds, ""))
    ]
    return {
        "type": "MEDIA",
        "date": date,
        "description": "",
        "file": {str(player): [video] if player == 1 else [] for player in range(1, _PLAYERS + 1)},
        "media_info": {
            "length": {video: float(timeline.seconds)},
            "fps": {video: frame_rate},
            "hasVideo": {video: True},
            "hasAudio": {video: False},
            "offset": {"1": 0.0},
        },
        "time offset": 0.0,
        "observation time interval": [0, 0],
        "independent_variables": {},
        "close_behaviors_between_videos": False,
        "events": sorted(events),
    }
