"""What a stream reports."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Event:
    """Each start is followed, in time, by the end that has the same `label` and `start_seconds`."""

    label: str
    start_seconds: float
    end_seconds: float | None  # None as it starts
    score: float  # the label's mean probability so far
    wall_time: datetime | None = None  # from `watch`: when the picture at `seconds` was read

    @property
    def kind(self) -> Literal["start", "end"]:
        return "start" if self.end_seconds is None else "end"

    @property
    def seconds(self) -> float:
        """When it happened, on the stream's clock."""
        return self.start_seconds if self.end_seconds is None else self.end_seconds

    def as_json(self) -> str:
        time = self.wall_time and self.wall_time.isoformat(timespec="milliseconds")
        span = {"start": self.start_seconds, "end": self.end_seconds}
        return json.dumps(
            {"event": self.kind, "label": self.label, **span, "score": round(self.score, 4), "time": time}
        )
