"""A feed through a stream."""

import bisect
import logging
from collections import deque
from collections.abc import Generator, Iterable
from dataclasses import replace
from datetime import datetime

from cpde_core.errors import CpdeError
from cpde_video.footage.settings import STEPS_PER_SECOND
from cpde_video.live.events import Event
from cpde_video.live.feed import Feed
from cpde_video.live.stream import ActionStream

logger = logging.getLogger(__name__)


def watch(stream: ActionStream, feed: Feed) -> Generator[Event, None, None]:
    """Events with their wall times, until the feed ends or is stopped. Open actions end also before an error."""
    arrivals: deque[tuple[float, datetime]] = deque(maxlen=round(stream.lag_seconds * STEPS_PER_SECOND) + 2)

    def dated(events: Iterable[Event]) -> list[Event]:
        def wall_time(seconds: float) -> datetime:
            return arrivals[max(0, bisect.bisect(arrivals, seconds, key=lambda pair: pair[0]) - 1)][1]

        return [replace(event, wall_time=wall_time(event.seconds)) for event in events]

    try:
        for arrival in feed:
            if arrival is None:
                yield from dated(stream.close())
                continue
            if not arrivals:
                logger.info("Watching %s. Events come within %g s.", feed.source.name, stream.lag_seconds)
            arrivals.append((arrival.frame.step / STEPS_PER_SECOND, arrival.wall_time))
            yield from dated(stream.push_step(arrival.frame))
    except CpdeError:
        yield from dated(stream.close())
        raise
    yield from dated(stream.close())
