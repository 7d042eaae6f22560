"""A .boris project, in which the events of a state behaviour start and stop it by turns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from cpde_core.errors import CpdeError
from cpde_video.annotations.boris.observations import Event, Observation, annotate
from cpde_video.annotations.finder import VideoFinder
from cpde_video.annotations.foreign import Foreign
from cpde_video.annotations.marks import Annotations


def _first_four(fields: Any) -> Any:
    return fields[:4] if isinstance(fields, list) else fields


class _Behavior(Foreign):
    code: str
    type: str


class _MediaInfo(Foreign):
    length: dict[str, float] = Field(default_factory=dict)


class _Observation(Foreign):
    type: str
    file: Annotated[dict[str, list[str]], BeforeValidator(lambda players: players or {})]
    # Time, subject, behaviour and modifiers. Observations of pictures have no times.
    events: list[
        Annotated[tuple[Annotated[float, Field(allow_inf_nan=True)], str, str, str], BeforeValidator(_first_four)]
    ]
    offset: float | None = Field(None, alias="time offset")
    media_info: _MediaInfo = _MediaInfo()


class _Project(Foreign):
    behaviors_conf: dict[str, _Behavior]
    observations: dict[str, _Observation]


def read_boris_project(path: Path, content: object, finder: VideoFinder) -> Annotations:
    project = _Project.parse(content, f"{path} is not a whole BORIS project.")
    states = {behavior.code for behavior in project.behaviors_conf.values() if "state" in behavior.type.lower()}
    observations = []
    for name, observation in project.observations.items():
        files = observation.file.get("1", []) if observation.type == "MEDIA" else []
        events = list(_events(f"{path}, observation {name}", observation, states)) if files else []
        lengths = [observation.media_info.length[file] for file in files if file in observation.media_info.length]
        observations.append(Observation(name, files, events, observation.offset or 0, lengths))
    return annotate(observations, finder)


def _events(place: str, observation: _Observation, states: set[str]) -> Iterator[Event]:
    started: dict[tuple[str, str, str], float] = {}
    for time, subject, behavior, modifiers in sorted(observation.events):
        key = subject, behavior, modifiers
        if behavior in states and key not in started:
            started[key] = time
        else:
            yield Event(place, started.pop(key, time), time, behavior, subject)
    if started:
        (_, behavior, _), time = started.popitem()
        raise CpdeError(f"{place}: {behavior} starts at {time:g} s, but never stops. Mend it in BORIS.")
